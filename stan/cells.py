"""The data cell by cell, for a likelihood that has no sufficient statistics."""

import numpy as np
from scipy import sparse

from posterity.arrays import Ints
from posterity.stan.encoding import StanData, by_level, no_sparse_matrix, sparse_matrix
from posterity.stan.events import NO_EVENTS, event_data
from posterity.stan.problem import Problem, Term

NO_CELLS: StanData = {
    "n_cells": 0,
    "has_offset": 0,
    "n_effect_columns": 0,
    "n_slopes": 0,
    "n_score_entries": 0,
    "score_sums": no_sparse_matrix(),
    "n_gram_sums": 0,
    "n_gram_entries": 0,
    "gram_sums": no_sparse_matrix(),
    "n_outcomes": 0,
    "n_tally": 0,
    **NO_EVENTS,
}


def cell_data(problem: Problem) -> StanData:
    response = problem.response
    offset = response.inputs.mean.offset
    if _suits_glm(problem):
        return _logistic_data(problem)
    data = {
        "n_cells": len(problem.y),
        "y": problem.y,
        "weight": problem.weights,
        "has_offset": int(offset.any()),
        "offsets": offset if offset.any() else [],
        "design": problem.columns.matrix,
        "spread_design": problem.spread_design,
        **_effect_columns(problem, np.arange(len(problem.y))),
    }
    if problem.integrated:
        data |= _level_sums(problem, problem.integrated)
    if response.family.name == "negbinomial":
        counts, place = np.unique(response.y, return_inverse=True)
        tally = np.column_stack([counts, np.bincount(place, problem.weights)])[counts > 0]
        data |= {"n_tally": len(tally), "tally": tally}
    elif not response.family.continuous and response.family.support != "count":
        data |= event_data(response)
    return data


def _suits_glm(problem: Problem) -> bool:
    """Whether Stan's own logistic regression is quicker, though it takes no weights."""
    response = problem.response
    return (
        problem.shortcuts
        and str(response.family) == "bernoulli(logit)"
        and not response.formula.offsets
        and problem.columns.matrix.size > 0
        and 0 < problem.weights.sum() <= 2 * len(problem.y)
    )


def _logistic_data(problem: Problem) -> StanData:
    cells = np.arange(len(problem.y)).repeat(problem.response.weights)
    ones = np.ones(len(cells), dtype=np.int64)
    return {
        "n_cells": len(cells),
        "y": problem.y[cells],
        "weight": ones,
        "trials": ones,
        "design": problem.columns.matrix[cells],
        "n_outcomes": len(cells),
        "outcomes": problem.y[cells].astype(np.int64),
        **_effect_columns(problem, cells),
    }


def _effect_columns(problem: Problem, cells: Ints) -> StanData:
    places, slope_of_column, slopes, first = [], [], [], 1
    for term in problem.sampled:
        for column in term.matrix.values[cells].T:
            places.append(first + term.matrix.index[cells])
            first += term.levels
            if is_slope := (column != 1).any():
                slopes.append(column)
            slope_of_column.append(len(slopes) if is_slope else 0)
    return {
        "n_effect_columns": len(places),
        "effect_of_cell": np.array(places),
        "slope_of_column": slope_of_column,
        "n_slopes": len(slopes),
        "slopes": np.array(slopes),
    }


def _level_sums(problem: Problem, term: Term) -> StanData:
    weights = sparse.diags_array(problem.weights)
    scores = sparse.csr_array(term.design.T @ weights)
    data = {"n_score_entries": scores.nnz, "score_sums": sparse_matrix(scores)}
    if problem.response.layout.sigma:
        grams = term.grams(problem.weights)
        return data | {"n_level_gram": grams.size, "level_grams": by_level(grams)}
    sums = sparse.csr_array(term.products.T @ weights)
    return data | {
        "n_gram_sums": sums.shape[0],
        "n_gram_entries": sums.nnz,
        "gram_sums": sparse_matrix(sums),
    }
