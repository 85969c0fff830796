"""Many one-dimensional integrals at once, by the trapezoid rule on a shared, refined grid.

For a smooth integrand that vanishes at both ends, each halving of the step about squares the
error (Trefethen and Weideman 2014, doi:10.1137/130932132). So the last change bounds it.
"""

from collections.abc import Callable

import numpy as np

from posterity.arrays import Floats
from posterity.errors import PosterityError

TOLERANCE = 1e-6
"""The bound on the proportional error of each integral."""
NEGLIGIBLE = 20.0
"""The integrand is ignored where its log is this far below its peak."""
_FIRST_POINTS = 41
_FINEST = 1 / 32  # of the narrowest peak


def log_integral(
    log_f: Callable[[Floats], Floats], low: float, high: float, width: float, noise: float
) -> Floats:
    """Return the log integrals of exp(log_f), which maps (points,) to (..., points).

    No peak may have a standard deviation below `width`, and none may reach `low` or `high`.
    `noise` is the rounding error of `log_f`, which no grid can reduce.
    """
    points = np.linspace(low, high, _FIRST_POINTS)
    step = (high - low) / (_FIRST_POINTS - 1)
    values = log_f(points)
    total = log_sum(values) + np.log(step)
    while step > _FINEST * width:
        matters = values > values.max(axis=-1, keepdims=True) - NEGLIGIBLE
        matters = matters.reshape(-1, len(points)).any(axis=0)
        points, values, step = points[matters], values[..., matters], step / 2
        position = np.rint((points - low) / step)
        between = low + step * np.union1d(position - 1, position + 1)
        points = np.concatenate([points, between])
        values = np.concatenate([values, log_f(between)], axis=-1)
        before, total = total, log_sum(values) + np.log(step)
        if step <= width and np.abs(total - before).max() <= TOLERANCE + noise:
            return np.asarray(total)
    raise PosterityError("An integral over the g's did not converge. Is the fit almost exact?")


def log_sum(values: Floats) -> Floats:
    """Return log(sum(exp(values))) over the last axis, without the overhead of SciPy's."""
    peak = values.max(axis=-1)
    return np.asarray(peak + np.log(np.exp(values - peak[..., None]).sum(axis=-1)))
