"""Weights as fractions, and weighted sums of means as text that stays short."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from posterity.arrays import Floats

# Weights this much smaller than the largest beside them are rounding error.
ROUNDING = 1e-10
_LARGEST_DENOMINATOR = 10_000
_SPELT_OUT = 4
_DISTINCT_WEIGHTS = 6


def without_noise(weights: Floats) -> Floats:
    """Return `weights` with what is only rounding error, along the last axis, set to zero."""
    size = np.abs(weights)
    return np.where(size > ROUNDING * size.max(axis=-1, keepdims=True), weights, 0.0)


def fraction(value: float) -> str:
    """Return `value` as "-1/3" where it is such a fraction, and otherwise to four digits."""
    nearest = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
    exact = abs(nearest - value) <= min(1e-12, ROUNDING * abs(value))
    return str(nearest) if exact and abs(value) < 1e9 else f"{value:.4g}"


def weighted_sum(weights: Floats, item: Callable[[int], str]) -> str:
    """Write the sum of `item(i)` times `weights[i]`, as in "mean(c) - (mean(a) + mean(b)) / 2"."""
    weights = without_noise(weights)
    sets = _equal_weights(weights)
    if len(sets) > _DISTINCT_WEIGHTS:
        used = np.flatnonzero(weights).tolist()
        first, second, last = ((weights[i], item(i)) for i in (used[0], used[1], used[-1]))
        return f"{_signed([first, second])} … {_sign(last[0])} {_times(abs(last[0]), last[1])}"
    totals = [float(weights[members].sum()) for members in sets]
    averages = [_average(members, item) for members in sets]
    if len(sets) != 2 or not np.isclose(totals[0], -totals[1], rtol=ROUNDING, atol=0):
        return _signed(list(zip(totals, averages, strict=True)))
    size = len(weights)
    if size > 2 and len(sets[1]) == size - 1 and fraction(totals[0] * size / (size - 1)) == "1":
        return f"{averages[0]} - {_average(range(size), item)}"
    return _scaled(totals[0], f"{averages[0]} - {averages[1]}")


def spelt_out(weights: Floats, item: Callable[[int], str]) -> str:
    """Write a few items one by one, as in "(mean(a) - mean(b) - mean(c) + mean(d)) / 4"."""
    order = reversed(range(len(weights)))
    size = float(abs(weights).max())
    return _scaled(size, _signed([(weights[index] / size, item(index)) for index in order]))


def _equal_weights(weights: Floats) -> list[list[int]]:
    """Return the positions of each distinct weight but zero, largest weight first."""
    used = np.flatnonzero(weights)
    order = used[np.argsort(-weights[used], kind="stable")]
    breaks = np.flatnonzero(-np.diff(weights[order]) > ROUNDING * np.abs(weights).max()) + 1
    return [np.sort(members).tolist() for members in np.split(order, breaks)]


def _average(members: Sequence[int], item: Callable[[int], str]) -> str:
    if len(members) == 1:
        return item(members[0])
    if len(members) > _SPELT_OUT:
        return f"({item(members[0])} + … + {item(members[-1])}) / {len(members)}"
    return f"({' + '.join(map(item, members))}) / {len(members)}"


def _scaled(size: float, difference: str) -> str:
    text = fraction(size)
    if text == "1":
        return difference
    return f"({difference}) / {text[2:]}" if text.startswith("1/") else f"{text} * ({difference})"


def _signed(parts: Sequence[tuple[float, str]]) -> str:
    text = " ".join(f"{_sign(weight)} {_times(abs(weight), part)}" for weight, part in parts)
    return text[2:] if text.startswith("+") else f"-{text[2:]}"


def _sign(weight: float) -> str:
    return "+" if weight > 0 else "-"


def _times(size: float, part: str) -> str:
    text = fraction(size)
    return part if text == "1" else f"{text} * {part}"
