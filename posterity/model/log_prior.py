"""The prior density of a response's draws."""

from collections import defaultdict

import numpy as np

from posterity.arrays import Floats
from posterity.model.draws import Draws
from posterity.model.joint_priors import dirichlet_log_density, lkj_log_density
from posterity.model.layout import GroupLayout, Slots, names
from posterity.model.links import LINKS
from posterity.model.process import covariance_roots
from posterity.model.response import Response


def log_priors(response: Response, draws: Draws) -> dict[str, Floats]:
    """Return the log density of each top-level prior, by its label."""
    draws = response.centred(draws)
    densities: dict[str, Floats] = defaultdict(lambda: np.zeros(len(draws)))

    def add(slots: Slots, density: Floats) -> None:
        densities[response.parameters[slots[0].name].prior_label] += density

    for parameter in response.parameters.values():
        if not parameter.prior.joint:
            densities[parameter.name] = parameter.prior.log_density(draws[parameter.name])
    for simplex in response.layout.simplexes:
        weights = draws.columns(names(simplex))
        add(simplex, dirichlet_log_density(weights, concentrations(response, simplex)))
    for term in response.layout.groups:
        if term.correlations:
            below = draws.columns(names(term.correlations))
            add(term.correlations, lkj_log_density(below, lkj_eta(response, term), len(term.sds)))
    if response.concentration:
        add(response.layout.intercepts, _category_log_density(response, draws))
    return dict(densities)


def effects_log_density(response: Response, draws: Draws) -> Floats:
    """Return the log density of the group effects, given their SDs and correlations."""
    total = np.zeros(len(draws))
    for term in response.layout.groups:
        roots = covariance_roots(term, draws)
        effects = draws.columns(term.effects).reshape(len(draws), len(term.sds), -1)
        log_scale = np.log(np.sqrt(2 * np.pi) * roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        squares = np.square(np.linalg.solve(roots, effects)).sum(axis=(1, 2))
        total -= squares / 2 + effects.shape[2] * log_scale
    return total


def concentrations(response: Response, simplex: Slots) -> Floats:
    return np.resize(response.priors_of(simplex)[0].arguments, len(simplex))


def lkj_eta(response: Response, term: GroupLayout) -> float:
    return response.priors_of(term.correlations)[0].arguments[0]


def _category_log_density(response: Response, centred: Draws) -> Floats:
    """Return the Dirichlet's log density over log odds, less a constant.

    On that scale a small concentration is a nearly flat prior, as it is meant to be.
    """
    ends = np.full((len(centred), 1), np.inf)
    cuts = np.hstack([-ends, centred.columns(names(response.layout.intercepts)), ends])
    log_shares = LINKS[response.family.link].log_between(cuts[:, :-1], cuts[:, 1:])
    # An empty category's share can be smaller than the digits of its two thresholds show.
    density: Floats = response.concentration * log_shares.clip(min=-50).sum(axis=1)
    return density
