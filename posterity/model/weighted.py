"""Statistics of cells that count observations, as if each cell were repeated by its weight."""

import numpy as np

from posterity.arrays import Floats, Ints


def mean(values: Floats, weights: Ints) -> Floats:
    """Return the mean of each column."""
    return np.asarray(_total(values, weights) / weights.sum())


def sd(values: Floats, weights: Ints) -> Floats:
    """Return the sample SD of each column, which is exactly 0 for a constant one."""
    shifted = values - values[0]
    squares = _total(np.square(shifted - mean(shifted, weights)), weights)
    return np.asarray(np.sqrt(squares / max(weights.sum() - 1, 1)))


def median(values: Floats, weights: Ints) -> float:
    order = np.argsort(values)
    reached = weights[order].cumsum()
    middle = np.searchsorted(reached, [(reached[-1] + 1) // 2, reached[-1] // 2 + 1])
    return float(values[order[middle]].mean())


def _total(values: Floats, weights: Ints) -> Floats:
    """Sum without BLAS, whose last digit depends on its threads and would change a fit's key."""
    return np.asarray(np.einsum("i,i...->...", weights, values))
