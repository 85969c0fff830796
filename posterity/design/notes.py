"""What a reader should know about a design: what the data lack, and what it assumes."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from posterity.arrays import Floats
from posterity.design.aliasing import aliased_sets
from posterity.design.blocks import Block
from posterity.design.coding import Coding
from posterity.design.levels import is_factor, level_codes
from posterity.design.pieces import Factor, Steps
from posterity.errors import listed

_SETS_NAMED = 5
_CELLS_SEARCHED = 10_000


def empty_levels(column: pd.Series, levels: Sequence[str]) -> Iterator[str]:
    counts = np.bincount(level_codes(column, levels), minlength=len(levels))
    if empty := [levels[index] for index in np.flatnonzero(counts == 0).tolist()]:
        yield (
            f"No row has `{column.name}` at {listed(empty)}. A declared level is kept, "
            "but what the model says of it rests on the priors and the other levels."
        )


def empty_cells(blocks: Iterable[Block], cells: pd.DataFrame) -> Iterator[str]:
    """Name the combinations that have no rows although each of their levels has some."""
    reported: list[set[str]] = []
    for block in blocks:
        codings = [piece.coding for piece in block.pieces if isinstance(piece, Factor)]
        names = [coding.factor for coding in codings]
        if len(set(names)) < 2 or any(lower.issubset(names) for lower in reported):
            continue
        if combinations := _empty_combinations(codings, cells):
            reported.append(set(names))
            yield f"`{':'.join(names)}` has no rows at {combinations}."


def _empty_combinations(codings: Sequence[Coding], cells: pd.DataFrame) -> str:
    codes, used = zip(
        *(pd.factorize(level_codes(cells[c.factor], c.levels), sort=True) for c in codings),
        strict=True,
    )
    shape = [len(levels) for levels in used]
    # Few comparisons can code very many cells, most of them empty as a matter of course.
    if math.prod(shape) > _CELLS_SEARCHED:
        return ""
    seen = np.zeros(shape, dtype=bool)
    seen[codes] = True
    return listed(
        ":".join(c.levels[u[i]] for c, u, i in zip(codings, used, cell, strict=True))
        for cell in np.argwhere(~seen)
    )


def skipped_steps(steps: Steps, column: pd.Series) -> Iterator[str]:
    """Point out whole numbers that `mo()` takes for neighbours although they are not."""
    if is_factor(column):
        return
    values = np.array(steps.levels, dtype=float)
    gaps = np.diff(values)
    if (values % 1 == 0).all() and gaps.min() == 1 < gaps.max():
        yield (
            f"`{steps.variable.name}` steps through the values that occur: {listed(steps.levels)}. "
            f"To give the others steps too, declare them all in `factors.{column.name}.levels`."
        )


def assumed_zero(coding: Coding) -> Iterator[str]:
    if coding.assumed_zero:
        yield (
            f"The coding of `{coding.factor}` spans {len(coding.columns):,} of the "
            f"{len(coding.levels) - 1:,} differences between its levels. "
            f"Assumed to be zero: {listed(coding.assumed_zero)}."
        )


def aliased_columns(matrix: Floats, names: Sequence[str]) -> Iterator[str]:
    sets = [[names[column] for column in members] for members in aliased_sets(matrix)]
    if zeros := [members[0] for members in sets if len(members) == 1]:
        yield (
            f"The data say nothing about {listed(zeros)}: where a column is 0 in every row, "
            "its coefficient's posterior is its prior."
        )
    tied = [members for members in sets if len(members) > 1]
    for members in tied[:_SETS_NAMED]:
        yield (
            f"The data cannot tell apart the columns {listed(members)}: each follows from the "
            "rest, so only the priors decide how their coefficients share an effect."
        )
    if rest := [name for members in tied[_SETS_NAMED:] for name in members]:
        yield f"The same holds among {listed(rest)}."
