"""Marginal likelihoods, with every prior normalised over its support."""

import math
from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from posterity.fitting.bridge import log_integral
from posterity.fitting.chains import Chains
from posterity.fitting.evidence import Estimate, check_evidence
from posterity.fitting.geometry import Geometry, find_geometry, settle
from posterity.model.model import Model
from posterity.model.prior_draws import exchangeable_thresholds, propose
from posterity.model.response import Response
from posterity.posterior.diagnostics import convergence
from posterity.stan.adapter import Session, session
from posterity.stan.problem import Problem

_CHAINS, _FIRST_DRAWS, _MOST_DRAWS = 4, 750, 6_000
_WANTED_ERROR = 0.025
_MOST_RHAT = 1.05  # of any coordinate: past it, the draws are not the posterior's
_PRIOR_DRAWS, _MOST_PRIOR_ROUNDS = 20_000, 100

_integrals: WeakKeyDictionary[Response, dict[int, Estimate]] = WeakKeyDictionary()


def log_marginal(model: Model, seed: int) -> Estimate:
    """Return the log marginal likelihood. Its error is infinite if it could not be estimated."""
    check_evidence(model)
    parts = (_whole_integral(r, seed) - _log_prior_mass(r, seed) for r in model.responses)
    return sum(parts, Estimate(0, 0))


def log_density_at(
    response: Response, weights: Mapping[str, float], total: float, seed: int
) -> Estimate:
    """Return the log posterior density of a weighted sum of centred coefficients, at `total`.

    It is the posterior's integral over that slice, as a share of the whole. A bounded coefficient
    must be alone in the sum.
    """
    problem = Problem(response)
    normal = np.array([weights.get(name, 0.0) for name in problem.values.priors])
    if np.isfinite(problem.values.lowest[normal != 0]).any():
        place = int(np.flatnonzero(normal)[0])
        with np.errstate(invalid="ignore", divide="ignore"):
            free, slopes = problem.values.unconstrained(np.full(len(normal), total / normal[place]))
        normal[place] *= slopes[place]
        total = normal[place] * free[place]
    with session(problem) as opened:
        whole = find_geometry(opened).space
        space = whole.sliced(normal, total)
        if space.size:
            on_slice = _integrate(opened, Geometry(settle(opened, space)[0]), (seed, 1))
        else:
            height = opened.log_density(whole, whole.leading_point(space.centre)[None])[0][0]
            on_slice = Estimate(float(height) + space.log_volume(), 0)
    return on_slice - _whole_integral(response, seed)


def _whole_integral(response: Response, seed: int) -> Estimate:
    """Return the integral of the Stan program's density, which many hypotheses may share."""
    known = _integrals.setdefault(response, {})
    if seed not in known:
        with session(Problem(response)) as opened:
            known[seed] = _integrate(opened, find_geometry(opened), (seed, 0))
    return known[seed]


def _integrate(opened: Session, geometry: Geometry, seed: tuple[int, int]) -> Estimate:
    rng = np.random.default_rng((*seed, 0))
    chains = Chains(opened, geometry, _CHAINS, None, (*seed, 1))
    chains.start(_FIRST_DRAWS)
    while chains.can_take_smaller_steps and chains.diverging:
        chains.take_smaller_steps()
    while (estimate := _bridge(chains, rng)).error > _WANTED_ERROR and chains.draws < _MOST_DRAWS:
        chains.extend(chains.draws)
    return estimate + Estimate(chains.space.log_volume(), 0)


def _bridge(chains: Chains, rng: np.random.Generator) -> Estimate:
    space, output = chains.space, chains.output()
    points = output.points.reshape(chains.count, chains.draws, space.size)
    if not convergence(points[..., : space.n_leading]).rhat.max(initial=1) <= _MOST_RHAT:
        return Estimate(math.nan, math.inf)
    return log_integral(
        points,
        output.log_density.reshape(chains.count, -1),
        lambda proposed: chains.session.log_density(space, proposed)[0],
        space.n_leading,
        rng,
    )


def _log_prior_mass(response: Response, seed: int) -> Estimate:
    """Return the integral of the priors as Stan has them, over the range that they may take."""
    single = [p.prior for p in response.parameters.values() if not p.prior.joint]
    mass = Estimate(sum(prior.log_mass() for prior in single), 0)
    if not response.family.cumulative:
        return mass
    sorted_in_advance = exchangeable_thresholds(response)
    if sorted_in_advance:
        mass -= Estimate(math.lgamma(len(response.categories)), 0)
    if response.layout.specific or not (sorted_in_advance or response.concentration):
        mass += _log_share_ordered(response, np.random.default_rng((seed, 2)))
    return mass


def _log_share_ordered(response: Response, rng: np.random.Generator) -> Estimate:
    ordered = tried = 0
    for _ in range(_MOST_PRIOR_ROUNDS):
        ordered += int(propose(response, _PRIOR_DRAWS, rng)[1].sum())
        tried += _PRIOR_DRAWS
        if ordered > _PRIOR_DRAWS or (not ordered and tried >= 5 * _PRIOR_DRAWS):
            break
    if ordered < 25:
        return Estimate(math.nan, math.inf)
    return Estimate(math.log(ordered / tried), math.sqrt(1 / ordered - 1 / tried))
