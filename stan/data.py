"""All of the Stan program's data but the sampler's space."""

import numpy as np

from posterity.stan.cells import NO_CELLS, cell_data
from posterity.stan.codes import LinkCode, family_code
from posterity.stan.encoding import StanData
from posterity.stan.problem import Problem
from posterity.stan.sufficient import NO_STATISTICS, sufficient_data


def stan_data(problem: Problem) -> StanData:
    family = problem.response.family
    return {
        "family": family_code(family.name),
        "link": LinkCode[family.link.upper()],
        "n_observations": problem.weights.sum(),
        "log_jacobian": -problem.weights @ problem.y if family.name == "lognormal" else 0.0,
        **problem.values.to_stan(),
        **_places(problem),
        **_terms(problem),
        **NO_CELLS,
        **NO_STATISTICS,
        **(sufficient_data(problem) if problem.sufficient else cell_data(problem)),
    }


def _places(problem: Problem) -> StanData:
    """Say where each kind of parameter is in `value`, counting from 1."""
    response, layout, at = problem.response, problem.response.layout, problem.values.at
    thresholds = layout.intercepts if response.family.ordinal else ()
    spread = layout.spread_intercept + layout.spread
    return {
        "n_columns": len(problem.columns.owners),
        "column_at": problem.columns.owners + 1,
        "n_simplexes": len(layout.simplexes),
        "simplex_sizes": [len(simplex) for simplex in layout.simplexes],
        "breaks_at": at(tuple(slot for simplex in layout.simplexes for slot in simplex[:-1])) + 1,
        "n_step_factors": len(problem.columns.steps),
        "column_steps": problem.columns.steps + 2,
        "n_thresholds": len(thresholds),
        "thresholds_at": at(thresholds) + 1,
        "concentration": response.concentration,
        "n_specific": response.inputs.mean.specific.shape[1],
        "specific_at": at(layout.specific) + 1,
        "n_patterns": len(response.specific_patterns),
        "patterns": response.specific_patterns,
        "n_spread": len(spread),
        "spread_at": at(spread) + 1,
        "sigma_at": (at(layout.sigma) + 1).sum(),
        "extra_at": (at(layout.extra) + 1).sum(),
    }


def _terms(problem: Problem) -> StanData:
    """Describe the group terms. Sufficient statistics may merge the integrated term's levels."""
    terms, integrated = problem.terms, problem.integrated
    spans = [problem.values.at(term.layout.sds + term.layout.correlations) for term in terms]
    return {
        "n_terms": len(terms),
        "n_sampled_terms": len(problem.sampled),
        "term_levels": [term.levels for term in terms],
        "term_size": [term.size for term in terms],
        "term_span": np.array([span[[0, -1]] + 1 for span in spans]),
        "sd_at": problem.sd_at + 1,
        "n_correlations": sum(len(term.layout.correlations) for term in terms),
        "n_effects": sum(len(term.layout.effects) for term in problem.sampled),
        "n_scores": len(integrated.layout.effects) if integrated else 0,
        "level_copies": np.ones(integrated.levels if integrated else 0),
    }
