"""Draws from a model's priors."""

import numpy as np

from posterity.arrays import Bools, Floats
from posterity.model.draws import Draws
from posterity.model.joint_priors import lkj_draws
from posterity.model.layout import names
from posterity.model.links import LINKS
from posterity.model.log_prior import concentrations, lkj_eta
from posterity.model.model import Model
from posterity.model.ordering import in_order
from posterity.model.process import draw_effects
from posterity.model.response import Response

_MOST_ROUNDS = 200


def prior_draws(model: Model, count: int, rng: np.random.Generator) -> Draws | None:
    """Return draws of every parameter and group effect.

    There are none if a prior is improper, or if draws almost never keep the thresholds ordered.
    """
    if not all(parameter.prior.proper for parameter in model.parameters):
        return None
    blocks = []
    for response in model.responses:
        if (draws := _admitted_draws(response, count, rng)) is None:
            return None
        blocks.append((draws.names, response.uncentred(draws).values))
        for term in response.layout.groups:
            effects = draw_effects(term, draws, len(term.effects) // len(term.sds), rng)
            blocks.append((term.effects, effects.reshape(-1, count).T))
    return Draws.of(blocks)


def propose(response: Response, count: int, rng: np.random.Generator) -> tuple[Draws, Bools]:
    """Return centred draws of the top-level parameters, and which keep the thresholds ordered.

    Thresholds that share one prior are sorted, which leaves only cs() to cross them.
    """
    layout = response.layout
    single = [p for p in response.parameters.values() if not p.prior.joint]
    blocks = [([p.name], p.prior.draw(count, rng)[:, None]) for p in single]
    for simplex in layout.simplexes:
        blocks.append((names(simplex), rng.dirichlet(concentrations(response, simplex), count)))
    for term in layout.groups:
        if term.correlations:
            below = lkj_draws(lkj_eta(response, term), len(term.sds), count, rng)
            blocks.append((names(term.correlations), below))
    if response.concentration:
        blocks.append((names(layout.intercepts), _dirichlet_thresholds(response, count, rng)))
    draws = Draws.of(blocks)
    if response.family.cumulative and exchangeable_thresholds(response):
        ordered = np.sort(draws.columns(names(layout.intercepts)))
        draws = draws.replace(dict(zip(names(layout.intercepts), ordered.T, strict=True)))
    return draws, in_order(response, draws)


def exchangeable_thresholds(response: Response) -> bool:
    """Whether the thresholds' priors are independent and all the same."""
    return (
        len(set(response.priors_of(response.layout.intercepts))) == 1 and not response.concentration
    )


def _admitted_draws(response: Response, count: int, rng: np.random.Generator) -> Draws | None:
    kept: list[Floats] = []
    for _ in range(_MOST_ROUNDS):
        draws, admitted = propose(response, count * (20 if kept else 1), rng)
        kept.append(draws.values[admitted])
        if sum(map(len, kept)) >= count:
            return Draws(draws.names, np.concatenate(kept)[:count])
        if len(kept) > 5 and not sum(map(len, kept)):
            break
    return None


def _dirichlet_thresholds(response: Response, count: int, rng: np.random.Generator) -> Floats:
    shares = rng.dirichlet(np.full(len(response.categories), response.concentration), count)
    return LINKS[response.family.link].quantile(
        shares.cumsum(axis=1)[:, :-1].clip(1e-300, 1 - 1e-16)
    )
