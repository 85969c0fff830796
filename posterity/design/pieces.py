"""The ways in which one variable enters one term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from posterity.arrays import Floats
from posterity.design.coding import Coding
from posterity.design.levels import level_codes
from posterity.design.transforms import Numeric
from posterity.design.variables import Variable


@dataclass(frozen=True, eq=False)
class Factor:
    """A factor, as its coding's contrasts or as `indicators`, one for each level."""

    variable: Variable
    coding: Coding
    indicators: bool = False

    @property
    def levels(self) -> tuple[str, ...]:
        return self.coding.levels

    def values(self, frame: pd.DataFrame) -> Floats:
        matrix = np.eye(len(self.levels)) if self.indicators else self.coding.matrix
        return matrix.take(level_codes(frame[self.variable.columns[0]], self.levels), axis=0)


@dataclass(frozen=True, eq=False)
class Steps:
    """A `mo()` variable. The size of each step is a parameter, so it multiplies its term by 1."""

    variable: Variable
    levels: tuple[str, ...]

    def values(self, frame: pd.DataFrame) -> Floats:
        return np.ones((len(frame), 1))


Piece = Factor | Steps | Numeric


def suffixes(piece: Piece) -> Sequence[str]:
    """Return what follows the variable's label in the name of each of its columns."""
    if isinstance(piece, Factor):
        return piece.levels if piece.indicators else piece.coding.columns
    return [str(degree + 1) for degree in range(piece.variable.degree)] or [""]


def is_indicators(piece: Piece) -> bool:
    return isinstance(piece, Factor) and piece.indicators
