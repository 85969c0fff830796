"""Deciding from the data what each variable of a formula is: a factor, steps or numbers."""

from collections.abc import Mapping, Sequence

import pandas as pd

from posterity.arrays import Ints
from posterity.design.levels import is_factor, learn_levels, require_order
from posterity.design.pieces import Factor, Piece, Steps, suffixes
from posterity.design.schemes import make_coding
from posterity.design.transforms import learn_numeric
from posterity.design.variables import Variable
from posterity.errors import located
from posterity.limits import DESIGN_COLUMNS, LEVELS
from posterity.spec.factors import CodingSpec, FactorSpec

_UNDECLARED = FactorSpec.model_construct()


def learn_pieces(
    variables: Sequence[Variable],
    cells: pd.DataFrame,
    weights: Ints,
    factors: Mapping[str, FactorSpec],
    contrasts: Mapping[str, CodingSpec],
) -> dict[Variable, Piece]:
    """Learn each variable. A model's own `contrasts` win over those of the `factors`."""
    pieces: dict[Variable, Piece] = {}
    width = 0
    for variable in variables:
        DESIGN_COLUMNS.check(width, "Even in part, the design")
        name = variable.columns[0]
        column = cells[name]
        if variable.kind == "mo":
            require_order(column, f"`{variable.name}`")
            pieces[variable] = Steps(variable, _levels(variable, column))
        elif variable.kind == "factor" or (variable.kind == "column" and is_factor(column)):
            levels, spec = _levels(variable, column), factors.get(name, _UNDECLARED)
            with located(f"The contrasts of `{name}`"):
                coding = make_coding(
                    name, levels, contrasts.get(name, spec.contrasts), spec.orthogonalise
                )
            pieces[variable] = Factor(variable, coding)
        else:
            pieces[variable] = learn_numeric(variable, cells, weights)
        width += len(suffixes(pieces[variable]))
    return pieces


def _levels(variable: Variable, column: pd.Series) -> tuple[str, ...]:
    levels = learn_levels(column)
    LEVELS.check(len(levels), f"`{variable.name}`")
    if len(levels) < 2:
        raise variable.span.error(
            f"`{column.name}` is `{levels[0]}` in every row used, "
            "so the data cannot tell its effect apart from the intercept.",
            f"Remove it, or declare its other levels in `factors.{column.name}.levels`.",
        )
    return levels
