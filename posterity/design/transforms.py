"""Numeric variables. What `center`, `scale` and `poly` need is learnt once, then reapplied."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints
from posterity.data.rows import Rows
from posterity.design.arithmetic import apply_function, compute, only_argument
from posterity.design.expression import Call, Name, Node, walk
from posterity.design.levels import is_factor, learn_levels, level_codes
from posterity.design.polynomials import Polynomials, orthogonal_polynomials
from posterity.design.variables import Variable, spelt
from posterity.errors import listed
from posterity.limits import DESIGN_VALUES


@dataclass(frozen=True)
class Standardiser:
    """What `center` or `scale` does to its `argument`. `sd` is None for `center`."""

    argument: str
    mean: float
    sd: float | None


@dataclass(frozen=True, eq=False)
class Numeric:
    """A numeric variable, with all that was learnt for it. `standardisers` is keyed by call."""

    variable: Variable
    standardisers: dict[str, Standardiser]
    polynomials: Polynomials | None

    def values(self, frame: pd.DataFrame) -> Floats:
        """Return the (n, columns) values for the rows of `frame`."""
        weights = np.ones(len(frame), dtype=np.int64)
        x = _values(
            self.variable.node,
            frame,
            weights,
            lambda call, _: self.standardisers[spelt(call)],
        )
        return self.polynomials.at(x) if self.polynomials else x[:, None]


def learn_numeric(variable: Variable, cells: pd.DataFrame, weights: Ints) -> Numeric:
    """Learn `variable` as R would on the rows of `cells` repeated `weights` times."""
    standardisers: dict[str, Standardiser] = {}

    def learn(call: Call, x: Floats) -> Standardiser:
        return standardisers.setdefault(spelt(call), _standardiser(call, x, weights))

    x = _values(variable.node, cells, weights, learn)
    polynomials = _polynomials(variable, x, weights) if variable.degree else None
    return Numeric(variable, standardisers, polynomials)


def evaluate(variable: Variable, rows: Rows) -> pd.Series:
    """Return a response's or the trials' value in each cell. A factor stays a factor."""
    if variable.kind == "transform":
        values = learn_numeric(variable, rows.cells, rows.weights).values(rows.cells)
        return pd.Series(values[:, 0], index=rows.cells.index, name=variable.name)
    column = rows.cells[variable.columns[0]]
    if variable.kind == "column" or is_factor(column):
        return column
    levels = learn_levels(column)
    factor = pd.Categorical.from_codes(level_codes(column, levels), categories=pd.Index(levels))
    return pd.Series(factor, index=column.index, name=column.name)


def _values(
    tree: Node,
    frame: pd.DataFrame,
    weights: Ints,
    standardiser: Callable[[Call, Floats], Standardiser],
) -> Floats:
    def call_value(call: Call, x: Floats) -> Floats:
        if call.function == "I":
            return x
        if call.function in ("center", "scale"):
            learnt = standardiser(call, _finite(only_argument(call), x, frame, weights))
            return (x - learnt.mean) / (learnt.sd or 1.0)
        return _finite(call, apply_function(call, x), frame, weights)

    values = compute(tree, lambda name: _numbers(name, frame), call_value)
    return _finite(tree, values, frame, weights)


def _numbers(name: Name, frame: pd.DataFrame) -> Floats:
    column = frame[name.name]
    if is_factor(column):
        raise name.span.error(
            f"Numbers are needed here, but `{name.name}` is a factor, "
            f"with levels {listed(learn_levels(column))}.",
            "Use it as it is, or compute a numeric column from it in `data.query`.",
        )
    return column.to_numpy(dtype=np.float64)


def _finite(node: Node, values: Floats, frame: pd.DataFrame, weights: Ints) -> Floats:
    """Return `values`, one for each row, unless some are NaN or infinite."""
    values = np.broadcast_to(values, len(frame))
    bad = ~np.isfinite(values)
    if not bad.any():
        return values
    first = int(bad.argmax())
    columns = dict.fromkeys(part.name for part in walk(node) if isinstance(part, Name))
    inputs = ", ".join(f"{name} = {frame[name].iloc[first]:.10g}" for name in columns)
    raise node.span.error(
        f"`{spelt(node)}` is not a finite number in {weights[bad].sum():,} of "
        f"{weights.sum():,} rows (first: {inputs or values[first]}).",
        "Correct or drop those rows, or use a function that is defined for them.",
    )


def _standardiser(call: Call, x: Floats, weights: Ints) -> Standardiser:
    argument, mean = spelt(only_argument(call)), float(np.average(x, weights=weights))
    if call.function == "center":
        return Standardiser(argument, mean, None)
    sd = float(np.sqrt(weights @ (x - mean) ** 2 / max(1, weights.sum() - 1)))
    if x.min() == x.max():
        raise call.span.error(
            f"`{argument}` is {x[0]:.10g} in every row, so it has no SD to scale by.",
            "Remove it from the formula.",
        )
    if not 0 < sd < np.inf:
        raise call.span.error(f"The SD of `{argument}` is out of range.", "Change its units.")
    return Standardiser(argument, mean, sd)


def _polynomials(variable: Variable, x: Floats, weights: Ints) -> Polynomials:
    degree = variable.degree
    DESIGN_VALUES.check(len(x) * degree, f"`{variable.name}`")
    if (distinct := len(pd.unique(x))) <= degree:
        raise variable.span.error(
            f"A polynomial of degree {degree} needs {degree + 1} distinct values, "
            f"and `{spelt(variable.node)}` has {distinct}.",
            "Use a lower degree.",
        )
    return orthogonal_polynomials(x, weights, degree)[0]
