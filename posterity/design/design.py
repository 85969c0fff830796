"""A formula learnt on data: its named columns, and their values for any rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints
from posterity.design import notes
from posterity.design.blocks import Block, lay_out, matrix_of
from posterity.design.coding import INTERCEPT, Coding
from posterity.design.columns import (
    Column,
    MonotonicColumn,
    columns_of,
    intercept_column,
    monotonic_columns,
    refuse_shared_names,
)
from posterity.design.formula import Formula
from posterity.design.groups import GroupDesign, GroupMatrix, learn_groups
from posterity.design.learning import learn_pieces
from posterity.design.levels import level_codes
from posterity.design.meanings import Meanings
from posterity.design.pieces import Factor, Piece, Steps
from posterity.design.transforms import Numeric, learn_numeric
from posterity.limits import DESIGN_COLUMNS, DESIGN_VALUES
from posterity.spec.factors import CodingSpec, FactorSpec


@dataclass(frozen=True, eq=False)
class Matrices:
    """A design's values for n rows. Nothing is centred, and there is no intercept column."""

    population: Floats
    specific: Floats
    multipliers: Floats
    """What multiplies each monotonic column's steps: 1 for a plain `mo(x)`."""
    steps: tuple[Ints, ...]
    """For each monotonic column, the (n, its `mo()` variables) level indexes, from 0."""
    offset: Floats
    groups: tuple[GroupMatrix, ...]


@dataclass(frozen=True, eq=False)
class Design:
    """The columns of one linear predictor: ordinary, `cs()`, `mo()` and group-level."""

    intercept: bool
    population: tuple[Column, ...]
    specific: tuple[Column, ...]
    monotonic: tuple[MonotonicColumn, ...]
    groups: tuple[GroupDesign, ...]
    _pieces: tuple[Piece, ...] = field(repr=False)
    _blocks: tuple[Block, ...] = field(repr=False)
    _offsets: tuple[Numeric, ...] = field(repr=False)
    _meanings: Meanings = field(repr=False)
    _cells: pd.DataFrame = field(repr=False)

    @property
    def intercept_meaning(self) -> str:
        return self._meanings.intercept()

    @property
    def codings(self) -> dict[str, Coding]:
        """The coding of each column that enters some term through its contrasts."""
        blocks = (*self._blocks, *(block for group in self.groups for block in group.blocks))
        pieces = (piece for block in blocks for piece in block.pieces)
        return {
            p.coding.factor: p.coding for p in pieces if isinstance(p, Factor) and not p.indicators
        }

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The levels of each column that can take no other values, be it text or numbers."""
        return {p.variable.columns[0]: p.levels for p in self._pieces if not isinstance(p, Numeric)}

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Empty levels and cells, differences assumed zero, and columns that are aliased."""
        return tuple(self._notes())

    def matrices(self, frame: pd.DataFrame, groups: bool = True) -> Matrices:
        """Return the values for the rows of `frame`. Without `groups` it need not name any."""
        used = self.groups if groups else ()
        DESIGN_VALUES.check(len(frame) * _width(self._blocks, used), "The design")
        population, specific, monotonic = _by_kind(self._blocks)
        return Matrices(
            matrix_of(population, frame),
            matrix_of(specific, frame),
            matrix_of(monotonic, frame),
            tuple(steps for block in monotonic for steps in [_steps(block, frame)] * block.width),
            sum((offset.values(frame)[:, 0] for offset in self._offsets), np.zeros(len(frame))),
            tuple(group.matrix(frame) for group in used),
        )

    def _notes(self) -> Iterator[str]:
        cells = self._cells
        for name, levels in self.levels.items():
            yield from notes.empty_levels(cells[name], levels)
        yield from notes.empty_cells(self._blocks, cells)
        for piece in self._pieces:
            if isinstance(piece, Steps):
                yield from notes.skipped_steps(piece, cells[piece.variable.columns[0]])
        for coding in self.codings.values():
            yield from notes.assumed_zero(coding)
        names = [INTERCEPT] * self._meanings.has_intercept
        names += [column.name for column in self.population]
        names += [f"cs({column.name})" for column in self.specific]
        names += [column.name for column in self.monotonic]
        yield from notes.aliased_columns(self._with_equal_steps(), names)

    def _with_equal_steps(self) -> Floats:
        """Return every column on the cells, with each `mo()` variable as its level's index."""
        matrix = matrix_of(self._blocks, self._cells, self._meanings.has_intercept)
        start = matrix.shape[1] - len(self.monotonic)
        for block in _by_kind(self._blocks)[2]:
            indexes = _steps(block, self._cells).prod(axis=1, keepdims=True)
            matrix[:, start : start + block.width] *= indexes
            start += block.width
        return matrix


def learn_design(
    formula: Formula,
    cells: pd.DataFrame,
    weights: Ints,
    factors: Mapping[str, FactorSpec],
    contrasts: Mapping[str, CodingSpec],
    implicit_intercept: bool = False,
) -> Design:
    """Learn levels, codings and transforms from distinct `cells` that occur `weights` times.

    With `implicit_intercept`, factors are coded as if the formula had an intercept, since
    thresholds or a fixed value take its place.
    """
    intercept = formula.intercept or implicit_intercept
    pieces = learn_pieces(formula.variables, cells, weights, factors, contrasts)
    blocks = lay_out(formula.terms, intercept, pieces)
    DESIGN_COLUMNS.check(_width(blocks, ()), "The design")
    groups = learn_groups(formula.groups, cells, pieces)
    DESIGN_VALUES.check(len(cells) * _width(blocks, groups), "The design")
    meanings = Meanings(blocks, intercept, formula.offsets)
    population, specific, monotonic = _by_kind(blocks)
    design = Design(
        formula.intercept,
        columns_of(population, meanings, intercept),
        columns_of(specific, meanings, intercept=True),
        monotonic_columns(monotonic, meanings),
        groups,
        tuple(pieces.values()),
        blocks,
        tuple(learn_numeric(offset, cells, weights) for offset in formula.offsets),
        meanings,
        cells,
    )
    refuse_shared_names((intercept_column(meanings),) * intercept + design.population)
    refuse_shared_names(design.specific)
    refuse_shared_names(design.monotonic)
    return design


def _by_kind(blocks: Sequence[Block]) -> tuple[list[Block], list[Block], list[Block]]:
    """Split into ordinary, `cs()` and `mo()` blocks, which is also their order in a formula."""
    return (
        [block for block in blocks if not (block.term.specific or block.term.monotonic)],
        [block for block in blocks if block.term.specific],
        [block for block in blocks if block.term.monotonic],
    )


def _width(blocks: Sequence[Block], groups: Sequence[GroupDesign]) -> int:
    return sum(block.width for block in blocks) + sum(len(group.columns) for group in groups)


def _steps(block: Block, frame: pd.DataFrame) -> Ints:
    pieces = [piece for piece in block.pieces if isinstance(piece, Steps)]
    return np.column_stack([level_codes(frame[p.variable.columns[0]], p.levels) for p in pieces])
