"""Weights as fractions, and weighted sums of means as text that stays short."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from posterity.arrays import Floats

# Weights this much smaller than the largest beside them are rounding error.
ROUNDING = 1e-10
_LARGEST_DENOMINATOR = 10_000
_RUN_SPELT_OUT = 4
_SET_SPELT_OUT = 8
_UNEQUAL_SPELT_OUT = 6
_DISTINCT_WEIGHTS = 3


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
    used = np.flatnonzero(weights)
    falling = used[np.argsort(-weights[used], kind="stable")]
    breaks = np.flatnonzero(-np.diff(weights[falling]) > ROUNDING * abs(weights).max()) + 1
    if len(breaks) >= _DISTINCT_WEIGHTS and len(used) > _UNEQUAL_SPELT_OUT:
        first, second, last = ((weights[i], item(i)) for i in used[[0, 1, -1]].tolist())
        return f"{_signed([first, second])} … {_sign(last[0])} {_times(abs(last[0]), last[1])}"
    sets = [sorted(members.tolist()) for members in np.split(falling, breaks)]
    if len(sets) == 2 and abs(weights.sum()) <= ROUNDING * abs(weights).sum():
        return _difference(sets[0], sets[1], weights, item)
    return _signed([(weights[members].sum(), _average(members, item)) for members in sorted(sets)])


def _difference(
    above: Sequence[int], below: Sequence[int], weights: Floats, item: Callable[[int], str]
) -> str:
    """Write a multiple of the difference between two averages."""
    size = len(weights)
    if size > 2 and len(below) == size - 1 and fraction(-weights[below[0]] * size) == "1":
        return f"{item(above[0])} - {_average(range(size), item)}"
    difference = f"{_average(above, item)} - {_average(below, item)}"
    return _scaled(weights[above[0]] * len(above), difference)


def spelt_out(parts: Sequence[tuple[float, str]]) -> str:
    """Write a few weighted parts one by one, as in "(a - b - c + d) / 4"."""
    size = max(abs(weight) for weight, _ in parts)
    return _scaled(size, _signed([(weight / size, part) for weight, part in parts]))


def _average(members: Sequence[int], item: Callable[[int], str]) -> str:
    count = len(members)
    if count == 1:
        return item(members[0])
    if count > _RUN_SPELT_OUT and members[-1] - members[0] == count - 1:
        return f"({item(members[0])} + … + {item(members[-1])}) / {count}"
    rest = f" + {count - _SET_SPELT_OUT:,} more" if count > _SET_SPELT_OUT else ""
    return f"({' + '.join(map(item, members[:_SET_SPELT_OUT]))}{rest}) / {count}"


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
