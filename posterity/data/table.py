"""The typed table that models are built on, and what they ask of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from posterity.arrays import Ints


@dataclass(frozen=True, eq=False)
class Table:
    """The columns that an analysis uses, indexed by row number from 1.

    Each column is float64, where NaN is missing, or a categorical of text. An ordered
    categorical has declared levels: they are kept even if unused, and their order has a meaning.
    `counts` names the column that says how many observations each row stands for.
    """

    frame: pd.DataFrame
    counts: str | None = None

    @property
    def observations(self) -> Ints:
        """The observations that each row stands for."""
        if self.counts is None:
            return np.ones(len(self.frame), dtype=np.int64)
        return self.frame[self.counts].to_numpy(dtype=np.int64)


@dataclass(frozen=True)
class Needs:
    """The columns that formulas use, and which of them serve only as labels, as groups do."""

    columns: frozenset[str] = frozenset()
    labels: frozenset[str] = frozenset()

    def __or__(self, other: "Needs") -> "Needs":
        values = (self.columns - self.labels) | (other.columns - other.labels)
        return Needs(self.columns | other.columns, (self.labels | other.labels) - values)
