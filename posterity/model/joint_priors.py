"""Priors on correlation matrices and simplexes.

Each is a product of independent betas: the LKJ over canonical partial correlations (Lewandowski,
Kurowicka and Joe 2009, doi:10.1016/j.jmva.2009.04.008), the Dirichlet over stick-breaking shares.
"""

import numpy as np
import scipy

from posterity.arrays import Floats


def lkj_shapes(eta: float, size: int) -> Floats:
    """Return the symmetric beta's shape for each partial correlation, row by row."""
    _, column = np.tril_indices(size, -1)
    return np.asarray(eta + (size - 2 - column) / 2, dtype=float)


def stick_shapes(concentrations: Floats) -> Floats:
    """Return the (weights - 1, 2) beta shapes of a Dirichlet's stick-breaking shares."""
    return np.column_stack([concentrations[:-1], concentrations[:0:-1].cumsum()[::-1]])


def correlation_matrices(below: Floats, size: int) -> Floats:
    """Return (S, size, size) matrices from their entries below the diagonal; none means 0."""
    matrices = np.tile(np.eye(size), (len(below), 1, 1))
    if below.size:
        row, column = np.tril_indices(size, -1)
        matrices[:, row, column] = matrices[:, column, row] = below
    return matrices


def lkj_log_density(below: Floats, eta: float, size: int) -> Floats:
    shapes = lkj_shapes(eta, size)
    constant = np.sum((2 * shapes - 1) * np.log(2) + scipy.special.betaln(shapes, shapes))
    density: Floats = (eta - 1) * np.linalg.slogdet(correlation_matrices(below, size))[1] - constant
    return density


def lkj_draws(eta: float, size: int, count: int, rng: np.random.Generator) -> Floats:
    """Return `count` draws of the correlations below the diagonal."""
    shapes = lkj_shapes(eta, size)
    row, column = np.tril_indices(size, -1)
    partial = np.tile(np.eye(size), (count, 1, 1))
    partial[:, row, column] = 2 * rng.beta(shapes, shapes, (count, len(shapes))) - 1
    left = np.cumulative_prod(np.sqrt(1 - partial**2), axis=2, include_initial=True)
    root = partial * left[..., :-1]
    below: Floats = (root @ root.mT)[:, row, column]
    return below


def dirichlet_log_density(weights: Floats, concentrations: Floats) -> Floats:
    constant = scipy.special.gammaln(concentrations).sum() - scipy.special.gammaln(
        concentrations.sum()
    )
    density: Floats = np.log(weights.clip(min=1e-300)) @ (concentrations - 1) - constant
    return density
