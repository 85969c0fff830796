"""Density curves that are cheap enough to draw by the dozen."""

import numpy as np

from posterity.arrays import Floats

_POINTS = 128


def density_curve(values: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """Return a grid and the density on it, from `low` to `high`.

    This is a binned Gaussian kernel estimate with the normal reference bandwidth. It is reflected
    at the ends, so that nothing spills over a bound such as zero. Values outside the range still
    count in the total.
    """
    inside = values[(values >= low) & (values <= high)]
    if len(inside) < 2 or inside.min() == inside.max():
        return np.empty(0), np.empty(0)
    counts, edges = np.histogram(inside, _POINTS, (low, high))
    step = edges[1] - edges[0]
    quartiles = np.quantile(inside, [0.25, 0.75])
    spread = min(inside.std(), np.ptp(quartiles) / 1.34) or inside.std()
    bandwidth = max(1.06 * spread * len(inside) ** -0.2 / step, 0.5)
    reach = int(4 * bandwidth) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / bandwidth) ** 2)
    smooth = np.convolve(np.pad(counts, reach, "symmetric"), kernel / kernel.sum(), "valid")
    return (edges[:-1] + step / 2).astype(np.float64), smooth / (len(values) * step)


def central_range(values: Floats, tail: float = 0.001) -> tuple[float, float]:
    """Return the range of the finite values without their far tails."""
    low, high = np.quantile(values[np.isfinite(values)], [tail, 1 - tail])
    return float(low), float(high)
