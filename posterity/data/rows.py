"""The rows that one model uses, collapsed into distinct cells with weights."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from posterity.arrays import Ints
from posterity.data.table import Table
from posterity.errors import InputError, listed, suggestion


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's complete rows. `cells` and `weights` do not depend on the table's row order."""

    cells: pd.DataFrame
    """The distinct complete rows, sorted."""
    weights: Ints
    """The observations in each cell."""
    cell_of: "pd.Series[int]"
    """The position of each used row's cell, indexed by row number."""
    counts: Ints
    """The observations that each used row stands for."""
    dropped: int
    """The observations left out for a missing value."""
    missing: dict[str, int]
    """The observations that lack a value, for each column where some do."""

    @property
    def n(self) -> int:
        """The number of observations used."""
        return int(self.weights.sum())


def complete_rows(table: Table, columns: Iterable[str]) -> Rows:
    """Collapse the rows that have a value in each of `columns` and a count above zero."""
    names = sorted(set(columns))
    for name in names:
        if name not in table.frame:
            hint = suggestion(name, table.frame.columns)
            raise InputError(f"There is no column `{name}`. {hint}")
    frame = table.frame if names == list(table.frame.columns) else table.frame[names]
    counts = table.observations
    absent = {name: pd.isna(frame[name].array) for name in names}
    missing = {name: n for name, mask in absent.items() if (n := int(counts[mask].sum()))}
    used = ~np.logical_or.reduce([counts == 0, *absent.values()])
    if not used.any():
        raise InputError(
            f"No row is complete: values are missing in {listed(missing)}."
            if missing
            else "The data hold no observations."
        )
    dropped = int(counts[~used].sum())
    if not used.all():
        frame, counts = frame[used], counts[used]
    cells, weights, cell_of = collapse(frame, counts)
    for name in names:
        if _has_unused_levels(cells[name]):
            cells[name] = cells[name].cat.remove_unused_categories()
    return Rows(cells, weights, pd.Series(cell_of, index=frame.index), counts, dropped, missing)


def collapse(frame: pd.DataFrame, weights: Ints) -> tuple[pd.DataFrame, Ints, Ints]:
    """Return the sorted distinct rows, their summed weights, and each row's position among them."""
    cell_of, size = np.zeros(len(frame), dtype=np.int64), min(1, len(frame))
    for _, column in frame.items():
        ranks, distinct = _ranks(column)
        cell_of, size = _renumbered(cell_of * distinct + ranks, size * distinct)
        if size == len(frame):
            break
    example = np.empty(size, dtype=np.int64)
    example[cell_of] = np.arange(len(frame))
    totals = np.bincount(cell_of, weights, size).astype(np.int64)
    return frame.take(example).reset_index(drop=True), totals, cell_of


def _ranks(column: pd.Series) -> tuple[Ints, int]:
    """Number a column's values in their order, and return a bound on those numbers."""
    values = column.array
    if isinstance(values, pd.Categorical):
        return values.codes.astype(np.int64) + 1, len(values.categories) + 1
    ranks, distinct = pd.factorize(column.to_numpy(), sort=True)
    return ranks + 1, len(distinct) + 1


def _renumbered(keys: Ints, bound: int) -> tuple[Ints, int]:
    """Close the gaps between `keys`, which are below `bound`, keeping their order."""
    if bound > 2 * len(keys):
        distinct, positions = np.unique(keys, return_inverse=True)
        return positions, len(distinct)
    present = np.bincount(keys, minlength=bound) > 0
    return (np.cumsum(present) - 1)[keys], int(present.sum())


def _has_unused_levels(column: pd.Series) -> bool:
    values = column.array
    if not isinstance(values, pd.Categorical) or values.ordered:
        return False
    return not np.bincount(values.codes, minlength=len(values.categories)).all()
