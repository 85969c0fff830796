"""Comparisons such as "b ~ a", turned into a coding whose coefficients estimate them."""

from collections.abc import Mapping

import numpy as np

from posterity.arrays import Floats
from posterity.design.arithmetic import check_arithmetic, linear_difference
from posterity.design.coding import INTERCEPT, Coding, independent_columns, left_inverse
from posterity.design.expression import Name, Node, Number, parse, sides
from posterity.design.wording import ROUNDING, fraction, without_noise
from posterity.errors import InputError, listed, located, suggestion

_EXAMPLE = "Write it like `b ~ a` or `c ~ (a + b) / 2`."
_NUMERIC_LEVELS = "A level that is a number needs backticks, as in `2` ~ `1`."


def from_comparisons(factor: str, levels: tuple[str, ...], texts: Mapping[str, str]) -> Coding:
    """Invert the hypothesis matrix, whose `Intercept` row is by default the mean of the means."""
    columns = tuple(name for name in texts if name != INTERCEPT)
    if not columns:
        raise InputError(f"There is no comparison besides `{INTERCEPT}`. {_EXAMPLE}")
    rows = {INTERCEPT: np.full(len(levels), 1 / len(levels))}
    # Past one comparison for each level, a redundant one is sure to have been met.
    for name, text in list(texts.items())[: len(levels) + 1]:
        with located(f"Comparison `{name}`"):
            rows[name] = _weights(text, levels, total=int(name == INTERCEPT))
    hypotheses = np.array(list(rows.values()))
    _refuse_redundant(hypotheses[1:], columns)
    matrix = without_noise(left_inverse(hypotheses.T))[1:].T
    return Coding(factor, "comparisons", levels, columns, matrix, hypotheses)


def _weights(text: str, levels: tuple[str, ...], total: int) -> Floats:
    """Return each level's weight in left minus right. They must add up to `total`."""
    tree = parse(text)
    split = sides(tree, "~")
    if split is None:
        raise tree.span.error("A comparison needs a `~` between two sides.", _EXAMPLE)
    left, _, right = split
    check_arithmetic(left)
    check_arithmetic(right)
    form = linear_difference(left, right, lambda name: _level(name, levels))
    if form is None:
        raise tree.span.error("Levels can only be added, subtracted and scaled.", _EXAMPLE)
    if form.constant or not form.weights:
        raise tree.span.error("Only levels can be compared, not numbers.", _NUMERIC_LEVELS)
    weights = without_noise(np.array([form.weights.get(level, 0.0) for level in levels]))
    if not weights.any():
        raise tree.span.error("The two sides are the same.", _EXAMPLE)
    if abs(weights.sum() - total) > ROUNDING * abs(weights).sum():
        raise tree.span.error(
            f"The weights of left minus right add up to {fraction(weights.sum())}, not {total}.",
            _total_fix(right, levels, total),
        )
    return weights


def _total_fix(right: Node, levels: tuple[str, ...], total: int) -> str:
    if total:
        return "The intercept is one level or an average, as in `a ~ 0` or `(a + b) / 2 ~ 0`."
    if isinstance(right, Number) and right.span.text in levels:
        return _NUMERIC_LEVELS
    return (
        "Compare averages, as in `(b + c) / 2 ~ a`. "
        f"Only the row named `{INTERCEPT}` is compared with zero."
    )


def _level(name: Name, levels: tuple[str, ...]) -> str:
    if name.name not in levels:
        raise name.span.error(
            f"There is no level `{name.name}`.",
            f"{suggestion(name.name, levels)} Put backticks round one that holds spaces or signs.",
        )
    return name.name


def _refuse_redundant(comparisons: Floats, names: tuple[str, ...]) -> None:
    redundant = set(range(len(comparisons))).difference(independent_columns(comparisons.T))
    if not redundant:
        return
    first, levels = min(redundant), comparisons.shape[1]
    shares = without_noise(left_inverse(comparisons[:first].T) @ comparisons[first])
    raise InputError(
        f"Comparison `{names[first]}` is redundant: it follows from "
        f"{listed(names[index] for index in np.flatnonzero(shares))}. "
        f"{levels:,} levels allow at most {levels - 1:,} independent comparisons. "
        "Remove it, and ask it as a hypothesis."
    )
