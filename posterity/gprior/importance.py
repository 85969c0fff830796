"""Integrating over the g's of any design, by adaptive quasi-Monte Carlo importance sampling."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import numpy as np
from scipy.stats import qmc

from posterity.arrays import Floats
from posterity.gprior.curvature import Batched, peak
from posterity.gprior.likelihood import LOG_G_LIMIT, Likelihood, rounding_error
from posterity.gprior.prior import Evidence, log_prior, scale_of
from posterity.gprior.proposal import Patch, Proposal
from posterity.gprior.quadrature import log_sum
from posterity.gprior.threads import one_thread
from posterity.spec.models import Scales

_REPLICATES = 8
# Student's t would ask for 3.5 at 99%, but replicates are skewed, and sampling stops early.
_STANDARD_ERRORS = 4.5
_FIRST_POINTS, _CACHED_POINTS, _MOST_POINTS = 2**7, 2**10, 2**16  # of each replicate
_MOST_PATCHES = 24
_HEAVY = np.log(8)  # a point this far above the mean log weight gets a patch of its own
_RELEVANT = 14.0  # a point further below the mode's log density has no mass that matters
_DWARFED = 8.0  # a log g this far below another may sit at a mode of its prior alone
_SLOPE_TOLERANCE = 0.02


@one_thread()
def sampled_evidence(
    likelihood: Likelihood, scales: Scales, unexplained: float, target: float
) -> tuple[Evidence, Proposal]:
    """Return the Bayes factor against the intercept, and the proposal that found it.

    The points double until the error meets `target`. It comes from the spread of
    independently scrambled replicates. A heavy weight shows where the proposal is too thin: it is
    then patched there, and sampling starts afresh (Raftery and Bao 2010,
    doi:10.1111/j.1541-0420.2010.01399.x).
    """
    proposal = _first_proposal(likelihood, scales, unexplained)
    log_sums, done = np.full(_REPLICATES, -np.inf), 0
    while True:
        count = done or _FIRST_POINTS
        points = proposal.points(_sobol(proposal.dimensions, done, count))
        log_weights = proposal.log_weights(points)
        log_sums = np.logaddexp(log_sums, log_sum(log_weights.reshape(_REPLICATES, -1)))
        done += count
        log_means = log_sums - np.log(done)
        log_bf = log_sum(log_means) - np.log(_REPLICATES)
        error = _STANDARD_ERRORS * np.exp(log_means - log_bf).std(ddof=1) / np.sqrt(_REPLICATES)
        # Among more points, a weight of the same size matters less.
        heavy = log_bf + _HEAVY + np.log(done / _FIRST_POINTS) / 2
        if log_weights.max() > heavy and len(proposal.patches) < _MOST_PATCHES:
            proposal = proposal.rebalanced(points, log_weights)
            proposal = proposal.with_patch(points[log_weights.argmax()])
            log_sums, done = np.full(_REPLICATES, -np.inf), 0
        elif error <= target or done >= _MOST_POINTS:
            factor = likelihood.factorise(proposal.patches[0].centre[None])[0][0]
            rounding = rounding_error(likelihood.products.n, factor[-1, -1] ** 2)
            return Evidence(float(log_bf), float(error + rounding)), proposal


def _first_proposal(likelihood: Likelihood, scales: Scales, unexplained: float) -> Proposal:
    """Put a patch on the highest mode, and on each rival explanation that it does not cover."""
    radii = np.array([scale_of(term, scales) for term in likelihood.owners])

    def log_posterior(log_g: Floats) -> Floats:
        prior: Floats = log_prior(log_g.clip(-LOG_G_LIMIT), radii).sum(axis=1)
        return likelihood(log_g) + prior

    summits = np.array(list(_summits(log_posterior, np.log(radii**2), -np.log(unexplained))))
    heights = log_posterior(summits)
    mode, *rivals = summits[np.argsort(-heights)[: (heights > heights.max() - _RELEVANT).sum()]]
    proposal = Proposal(log_posterior, (Patch.around(mode, log_posterior),), np.ones(1))
    for rival in rivals:
        at_mode, at_rival = proposal.log_weights(np.array([mode, rival]))
        if at_rival > at_mode + _HEAVY:
            proposal = proposal.with_patch(rival)
    return proposal


def _summits(log_posterior: Batched, prior_mode: Floats, largest: float) -> Iterator[Floats]:
    """Yield the modes that can be found, and the best that can be done without each large g.

    With few degrees of freedom, the residual or a random term can take over a large effect.
    """
    above = np.full_like(prior_mode, largest + prior_mode.max(initial=0))
    limit, each = np.full_like(prior_mode, LOG_G_LIMIT), np.eye(len(prior_mode), dtype=bool)

    def climb(start: Floats, ceiling: Floats = limit) -> Floats:
        return peak(log_posterior, np.minimum(start, ceiling), -limit, ceiling, _SLOPE_TOLERANCE)

    modes = [climb(above)]
    for mode in islice(modes, _MOST_PATCHES):  # the list grows as rivals are found
        yield mode
        large = mode > prior_mode + 2
        yield from (climb(above, np.where(held, prior_mode, limit)) for held in each[large])
        starts = [
            np.where(raised, mode.max(), mode) for raised in each[mode < mode.max() - _DWARFED]
        ]
        for rival in map(climb, [*starts, prior_mode] if large.any() else starts):
            if np.abs(rival - modes).max(axis=1).min() > 1:
                modes.append(rival)


def _sobol(dimensions: int, skipped: int, count: int) -> Floats:
    """Return the next points of each replicate in turn. They depend on no user's seed."""
    end = skipped + count
    points = _first_points(dimensions) if end <= _CACHED_POINTS else _replicates(dimensions, end)
    return points[:, skipped:end].reshape(-1, dimensions)


@lru_cache(maxsize=16)
def _first_points(dimensions: int) -> Floats:
    return _replicates(dimensions, _CACHED_POINTS)


def _replicates(dimensions: int, count: int) -> Floats:
    return np.array([qmc.Sobol(dimensions, rng=seed).random(count) for seed in range(_REPLICATES)])
