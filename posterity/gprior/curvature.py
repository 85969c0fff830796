"""The peak and curvature of a smooth function that is cheap to evaluate at many points at once."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, minimize

from posterity.arrays import Floats

Batched = Callable[[Floats], Floats]
"""Maps (points, d) to (points, ...)."""

_SLOPE_STEP = 1e-3
_CURVATURE_STEP = 0.02


def slopes(function: Batched, point: Floats) -> tuple[Floats, Floats]:
    """Return the value at `point`, and the (d, ...) central differences."""
    steps = _SLOPE_STEP * np.eye(len(point))
    values = function(np.vstack([point, point + steps, point - steps]))
    ahead, behind = np.split(values[1:], 2)
    return values[0], (ahead - behind) / (2 * _SLOPE_STEP)


def peak(function: Batched, start: Floats, low: Floats, high: Floats, tolerance: float) -> Floats:
    """Climb from `start`, between `low` and `high`, until no slope exceeds `tolerance`."""

    def descent(point: Floats) -> tuple[float, Floats]:
        value, gradient = slopes(function, point)
        return -float(value), -gradient

    limits = Bounds(low, high)
    found = minimize(
        descent,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=limits,
        options={"gtol": tolerance, "ftol": 0},
    )
    return found.x


def curvature(function: Batched, point: Floats) -> Floats:
    """Return minus the Hessian at `point`."""
    size = len(point)
    rows, columns = np.triu_indices(size)
    steps = _CURVATURE_STEP / 2 * (np.eye(size)[rows] + np.eye(size)[columns])
    values = function(np.vstack([point, point + steps, point - steps]))
    along = np.empty((size, size))
    along[rows, columns] = along[columns, rows] = sum(np.split(values[0] - values[1:], 2))
    on_axes = np.diag(along)
    return np.asarray((2 * along - (on_axes[:, None] + on_axes) / 2) / _CURVATURE_STEP**2)
