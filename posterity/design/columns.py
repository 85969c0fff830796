"""The named columns of a design, each of which gets a coefficient."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from posterity.design.blocks import Block
from posterity.design.coding import INTERCEPT
from posterity.design.meanings import Meanings
from posterity.design.pieces import Steps, is_indicators
from posterity.errors import InputError


@dataclass(frozen=True)
class Column:
    """`name` is brms's, without a prefix. Cell means are what `replaces_intercept`."""

    name: str
    term: str
    replaces_intercept: bool
    describe: Callable[[], str] = field(compare=False, repr=False)

    @cached_property
    def meaning(self) -> str:
        """What the coefficient estimates, on the scale of the link."""
        return self.describe()


@dataclass(frozen=True)
class MonotonicColumn(Column):
    """A column with `mo()` in its term. `factors` has each such variable's column and levels."""

    factors: tuple[tuple[str, tuple[str, ...]], ...]


def intercept_column(meanings: Meanings) -> Column:
    return Column(INTERCEPT, INTERCEPT, False, meanings.intercept)


def columns_of(blocks: Sequence[Block], meanings: Meanings, intercept: bool) -> tuple[Column, ...]:
    """Return the blocks' columns. Without an `intercept`, the first cell means replace it."""
    cell_means = (block for block in blocks if all(map(is_indicators, block.pieces)))
    replacing = None if intercept else next(cell_means, None)
    return tuple(
        Column(
            block.name(pick),
            block.term.name,
            block is replacing,
            partial(meanings.column, block, pick),
        )
        for block in blocks
        for pick in block.picks()
    )


def monotonic_columns(blocks: Sequence[Block], meanings: Meanings) -> tuple[MonotonicColumn, ...]:
    return tuple(
        MonotonicColumn(
            column.name,
            column.term,
            False,
            column.describe,
            tuple((p.variable.columns[0], p.levels) for p in block.pieces if isinstance(p, Steps)),
        )
        for block in blocks
        for column in columns_of([block], meanings, intercept=True)
    )


def refuse_shared_names(columns: Iterable[Column]) -> None:
    """Refuse two columns of one name, as level 1 of a factor `v` and a number `v1` would be."""
    terms: dict[str, str] = {}
    for column in columns:
        if column.name in terms:
            raise InputError(
                f"The terms `{terms[column.name]}` and `{column.term}` would both have a "
                f"coefficient named `{column.name}`. Rename a column or a level."
            )
        terms[column.name] = column.term
