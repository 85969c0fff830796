"""Pareto-smoothed importance sampling through ArviZ, with the cases that it refuses.

See Vehtari et al. (2024), JMLR 25(72).
"""

from importlib import import_module
from typing import Any

import numpy as np

from posterity.arrays import Floats

_SHORTEST_TAIL = 5
_FLAT = 1e-9  # log ratios closer than this differ by rounding alone


def arviz_arrays() -> Any:
    """Return ArviZ's functions on plain arrays. They take a second to load, so load them late."""
    return import_module("arviz_stats.base").array_stats


def k_threshold(draws: int) -> float:
    """Return the highest Pareto k at which an estimate from this many draws is reliable."""
    return min(1 - 1 / float(np.log10(draws)), 0.7)


def smooth(log_ratios: Floats, efficiency: float = 1.0) -> tuple[Floats, Floats]:
    """Return the normalised log weights and the (n,) Pareto k of (n, draws) log ratios.

    `efficiency` is the number of effective draws per draw. A flat tail needs no smoothing, and
    has k = 0. One that cannot be fitted is left as it is, with an infinite k.
    """
    draws = log_ratios.shape[1]
    tail = int(3 * np.sqrt(draws / efficiency) if draws * efficiency > 225 else draws / 5)
    with np.errstate(all="ignore"):
        weights = log_ratios - log_sum_exp(log_ratios)[:, None]
        flat = (weights >= weights.max(axis=1, keepdims=True) - _FLAT).sum(axis=1) >= tail
        k = np.where(flat, 0.0, np.inf)
        rows = np.flatnonzero(~flat & np.isfinite(weights).all(axis=1))
        if len(rows) and tail >= _SHORTEST_TAIL:
            # ArviZ takes log likelihoods, which it negates.
            smoothed, shapes = arviz_arrays().psislw(-weights[rows], r_eff=efficiency)
            fitted = np.isfinite(shapes) & np.isfinite(smoothed).all(axis=1)
            weights[rows[fitted]], k[rows[fitted]] = smoothed[fitted], shapes[fitted]
    return weights, k


def log_sum_exp(values: Floats) -> Floats:
    """Return the log of the sum of each row's exponentials, several times faster than SciPy."""
    top = values.max(axis=1)
    shifted = values - top[:, None]
    total: Floats = top + np.log(np.exp(shifted, out=shifted).sum(axis=1))
    return total
