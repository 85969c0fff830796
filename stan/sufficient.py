"""A normal likelihood with one sigma, as cross-products whose size does not grow with the rows."""

import numpy as np
from scipy import sparse

from posterity.arrays import Floats
from posterity.stan.encoding import StanData, by_level, no_sparse_matrix, sparse_matrix
from posterity.stan.problem import Problem, Term

NO_STATISTICS: StanData = {
    "n_rotated": 0,
    "residual_squares": 0.0,
    "n_products": 0,
    "n_product_entries": 0,
    "products_by_effects": no_sparse_matrix(),
    "n_level_gram": 0,
}


def sufficient_data(problem: Problem) -> StanData:
    """Rotate by the design's QR first, so that no column's scale or mean costs digits."""
    root = np.sqrt(problem.weights)
    y = root * (problem.y - problem.response.inputs.mean.offset)
    basis, rotation = np.linalg.qr(root[:, None] * problem.columns.matrix)
    residual = y - basis @ (rotated_response := y @ basis)
    data = {
        "n_rotated": len(rotation),
        "rotation": rotation,
        "rotated_response": rotated_response,
        "residual_squares": residual @ residual,
    }
    if problem.integrated is None:
        return data
    # Each row is a linear function of 1 and of `rotated`.
    linear = root[:, None] * np.column_stack([residual, -basis])
    if problem.sampled:
        return data | _with_sampled_terms(problem, problem.integrated, linear)
    return data | _with_one_term(problem, problem.integrated, linear)


def _with_sampled_terms(problem: Problem, integrated: Term, linear: Floats) -> StanData:
    sampled = sparse.hstack([term.design for term in problem.sampled], format="csr")
    weighted = sparse.diags_array(problem.weights) @ sampled
    by_effects = sparse.vstack(
        [sampled.T @ weighted, -(integrated.design.T @ weighted)], format="csr"
    )
    by_effects.eliminate_zeros()
    dense = np.vstack([-2 * (sampled.T @ linear), integrated.design.T @ linear])
    return _products(dense, by_effects, integrated.grams(problem.weights))


def _with_one_term(problem: Problem, term: Term, linear: Floats) -> StanData:
    """Merge levels that have the same design: only the cross-products of their scores matter."""
    width = linear.shape[1]
    scores = (term.design.T @ linear).reshape(term.size, term.levels, width).transpose(1, 0, 2)
    grams, pattern, counts = np.unique(
        term.grams(problem.weights), axis=0, return_inverse=True, return_counts=True
    )
    alike = np.split(
        scores.reshape(term.levels, -1)[np.argsort(pattern.ravel())], counts.cumsum()[:-1]
    )
    merged = [np.linalg.qr(rows, mode="r") if len(rows) > rows.shape[1] else rows for rows in alike]
    sizes = np.array([len(rows) for rows in merged])
    dense = np.vstack(merged).reshape(-1, term.size, width).transpose(1, 0, 2).reshape(-1, width)
    return _products(dense, sparse.csr_array((len(dense), 1)), grams.repeat(sizes, axis=0)) | {
        "term_levels": [sizes.sum()],
        "n_scores": len(dense),
        "level_copies": (counts / sizes).repeat(sizes),
    }


def _products(dense: Floats, by_effects: sparse.csr_array, grams: Floats) -> StanData:
    return {
        "n_products": len(dense),
        "products_by_rotated": dense,
        "n_product_entries": by_effects.nnz,
        "products_by_effects": sparse_matrix(by_effects),
        "n_level_gram": grams.size,
        "level_grams": by_level(grams),
    }
