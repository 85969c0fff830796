"""Summaries of draws: centre, spread, interval, direction and practical equivalence."""

import numpy as np

from posterity.arrays import Floats
from posterity.spec.settings import SummarySpec

SUMMARY = ("mean", "sd", "lower", "upper", "median", "map", "pd", "rope")

_BLOCK = 256  # quantities summarised at once
_BINS = 256
_NORMAL_IQR = 1.349


def summarise(
    values: Floats, spec: SummarySpec, rope: Floats | float = np.nan
) -> dict[str, Floats]:
    """Return the SUMMARY columns, each (k,), of (draws, k) values.

    `rope` is the default half-width of the region around zero, for all or for each of the k.
    A range in `spec` replaces it. Where there is neither, the `rope` column is NaN.
    """
    count = values.shape[1]
    low, high = (np.broadcast_to(end, count) for end in spec.rope or (-rope, rope))
    table = np.empty((len(SUMMARY), count))
    for start in range(0, count, _BLOCK):
        block = slice(start, start + _BLOCK)
        ordered = np.array(values[:, block].T, dtype=np.float64, order="C")
        ordered.sort()
        with np.errstate(all="ignore"):
            table[:, block] = _summarise_sorted(ordered, spec, low[block], high[block])
    return dict(zip(SUMMARY, table, strict=True))


def sorted_quantile(ordered: Floats, probability: float) -> Floats:
    """Return a quantile (R's type 7) of each row of an array whose rows are sorted."""
    position = probability * (ordered.shape[1] - 1)
    below, above = ordered[:, int(position)], ordered[:, int(np.ceil(position))]
    quantile: Floats = below + (position % 1) * (above - below)
    return quantile


def _summarise_sorted(
    ordered: Floats, spec: SummarySpec, low: Floats, high: Floats
) -> list[Floats]:
    lower, upper = _interval(ordered, spec)
    inside = (ordered >= lower[:, None]) & (ordered <= upper[:, None])
    near_zero = inside & (ordered >= low[:, None]) & (ordered <= high[:, None])
    sd = ordered.std(axis=1, ddof=1)
    return [
        ordered.mean(axis=1),
        sd,
        lower,
        upper,
        sorted_quantile(ordered, 0.5),
        _mode(ordered, sd),
        np.maximum((ordered > 0).mean(axis=1), (ordered < 0).mean(axis=1)),
        np.where(np.isnan(low), np.nan, near_zero.sum(axis=1) / inside.sum(axis=1)),
    ]


def _interval(ordered: Floats, spec: SummarySpec) -> tuple[Floats, Floats]:
    if spec.interval == "eti":
        tail = (1 - spec.probability) / 2
        return sorted_quantile(ordered, tail), sorted_quantile(ordered, 1 - tail)
    count, draws = ordered.shape
    span = int(spec.probability * draws)
    first = (ordered[:, span:] - ordered[:, : draws - span]).argmin(axis=1)
    rows = np.arange(count)
    return ordered[rows, first], ordered[rows, first + span]


def _mode(ordered: Floats, sd: Floats) -> Floats:
    """Return the peak of each row's Gaussian kernel density, reflected at the ends of its range.

    The bandwidth is the normal reference rule for a density's slope, whose zero the peak is.
    """
    count, draws = ordered.shape
    first, median, third = (sorted_quantile(ordered, p) for p in (0.25, 0.5, 0.75))
    iqr = third - first
    start = np.maximum(ordered[:, 0], first - 3 * iqr)
    width = (np.minimum(ordered[:, -1], third + 3 * iqr) - start) / _BINS
    position = (ordered - start[:, None]) / width[:, None]
    shown = (position >= 0) & (position <= _BINS)
    bins = np.minimum(position, _BINS - 1).astype(np.int64) + _BINS * np.arange(count)[:, None]
    heights = np.bincount(bins[shown], minlength=count * _BINS).reshape(count, _BINS)

    bandwidth = np.fmin(sd, iqr / _NORMAL_IQR) * (0.8 / draws) ** (1 / 7) / width
    kernel = np.exp(-2 * (np.pi * np.fft.rfftfreq(2 * _BINS) * bandwidth[:, None]) ** 2)
    density = np.fft.irfft(np.fft.rfft(np.hstack([heights, heights[:, ::-1]])) * kernel)
    peak = start + (density[:, :_BINS].argmax(axis=1) + 0.5) * width
    return np.where(iqr > 0, peak, median)
