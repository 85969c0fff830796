"""How a factor's levels become columns, and what the columns' coefficients then estimate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from posterity.arrays import Floats
from posterity.design.levels import is_number
from posterity.design.wording import ROUNDING, fraction, weighted_sum, without_noise

INTERCEPT = "Intercept"
# Above this many levels, a matrix is of no use as a table in a report.
TABULATED_LEVELS = 30


@dataclass(frozen=True, eq=False)
class Coding:
    """A (levels, columns) contrast `matrix`, whose columns and a constant are independent.

    `stated` is the hypothesis matrix of a coding that was made from comparisons.
    """

    factor: str
    kind: str
    levels: tuple[str, ...]
    columns: tuple[str, ...]
    matrix: Floats
    stated: Floats | None = None

    @property
    def coefficients(self) -> tuple[str, ...]:
        """The intercept's name and the columns'. A level called `Intercept` is set in quotes."""
        return (INTERCEPT, *(f'"{name}"' if name == INTERCEPT else name for name in self.columns))

    @cached_property
    def hypotheses(self) -> Floats:
        """The (1 + columns, levels) weights on the level means that each coefficient estimates.

        It is a left inverse of the contrast matrix with the intercept's column put first.
        See Schad et al. (2020), doi:10.1016/j.jml.2019.104038.
        """
        return (
            without_noise(left_inverse(self._with_intercept))
            if self.stated is None
            else self.stated
        )

    @property
    def centred(self) -> bool:
        """Whether each column sums to zero, so that the intercept is the mean of the means."""
        return bool((abs(self.matrix.sum(axis=0)) <= ROUNDING * abs(self.matrix).sum(axis=0)).all())

    @property
    def orthogonal(self) -> bool:
        """Whether the columns are uncorrelated over the levels."""
        unit = _unit_columns(self.matrix - self.matrix.mean(axis=0))[0]
        return bool(np.allclose(unit.T @ unit, np.eye(len(self.columns)), rtol=0, atol=ROUNDING))

    @cached_property
    def meanings(self) -> dict[str, str]:
        """What the intercept and each column estimate in a model of this factor alone."""
        rows = zip(self.coefficients, self.hypotheses, strict=True)
        return {name: self._of_means(row) for name, row in rows}

    @cached_property
    def assumed_zero(self) -> tuple[str, ...]:
        """The differences that a coding with fewer columns than levels - 1 holds at zero."""
        if len(self.columns) == len(self.levels) - 1:
            return ()
        # Each level whose row depends on earlier ones has a mean that follows from theirs.
        rows = _unit_columns(self._with_intercept)[0]
        free = independent_columns(rows.T)
        tied = np.setdiff1d(np.arange(len(rows)), free)
        differences = np.eye(len(rows))[tied]
        differences[:, free] = -rows[tied] @ np.linalg.pinv(rows[free])
        return tuple(self._of_means(row / row[row > 0].sum()) for row in differences)

    def level(self, index: int) -> str:
        """Name a level, with its factor where it would not speak for itself."""
        level = self.levels[index]
        bare = is_number(level) or level in ("FALSE", "TRUE")
        return f"{self.factor} = {level}" if bare and self.factor else level

    def to_json(self) -> dict[str, Any]:
        """Return all that a report says of the coding, with its matrices as fractions."""
        small = len(self.levels) <= TABULATED_LEVELS
        return {
            "kind": self.kind,
            "levels": list(self.levels),
            "columns": list(self.columns),
            "centred": self.centred,
            "orthogonal": self.orthogonal,
            "assumed_zero": list(self.assumed_zero),
            "meanings": self.meanings,
            "contrast_matrix": _table(self.levels, self.columns, self.matrix) if small else None,
            "hypothesis_matrix": _table(self.coefficients, self.levels, self.hypotheses)
            if small
            else None,
        }

    @property
    def _with_intercept(self) -> Floats:
        return np.column_stack([np.ones(len(self.levels)), self.matrix])

    def _of_means(self, weights: Floats) -> str:
        return weighted_sum(weights, lambda index: f"mean({self.level(index)})")


def left_inverse(matrix: Floats) -> Floats:
    """Return the pseudo-inverse of independent columns, whatever their scales."""
    unit, lengths = _unit_columns(matrix)
    square = unit.shape[0] == unit.shape[1]
    return np.asarray((np.linalg.inv(unit) if square else np.linalg.pinv(unit)) / lengths[:, None])


def independent_columns(matrix: Floats) -> list[int]:
    """Return the positions of the columns that are no combination of those before them."""
    basis = np.empty((min(matrix.shape), len(matrix)))
    kept: list[int] = []
    for position, column in enumerate(_unit_columns(matrix)[0].T):
        known = basis[: len(kept)]
        for _ in range(2):  # the second pass removes the first one's rounding error
            column = column - (known @ column) @ known
        if (length := np.linalg.norm(column)) > np.sqrt(np.finfo(float).eps):
            basis[len(kept)] = column / length
            kept.append(position)
    return kept


def _unit_columns(matrix: Floats) -> tuple[Floats, Floats]:
    lengths = np.hypot.reduce(matrix, axis=0, initial=0.0)
    return matrix / np.where(lengths > 0, lengths, 1), lengths


def _table(rows: Sequence[str], columns: Sequence[str], values: Floats) -> dict[str, Any]:
    cells = [[fraction(value) for value in row] for row in values.tolist()]
    return {"rows": list(rows), "columns": list(columns), "cells": cells}
