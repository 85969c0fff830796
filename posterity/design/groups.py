"""Group terms: which group each row is in, and the columns whose effects vary by group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints
from posterity.design.blocks import Block, lay_out, matrix_of
from posterity.design.coding import INTERCEPT
from posterity.design.columns import Column, columns_of, intercept_column, refuse_shared_names
from posterity.design.formula import GroupTerm
from posterity.design.levels import coded
from posterity.design.meanings import Meanings
from posterity.design.pieces import Piece
from posterity.design.terms import Term
from posterity.design.variables import Variable
from posterity.limits import GROUP_COLUMNS

# A group's label in each of the columns that name it.
_Key = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class GroupMatrix:
    """Each row's group, and its (n, q) values of the columns with group effects."""

    index: Ints
    values: Floats


@dataclass(frozen=True, eq=False)
class GroupDesign:
    """One group term. `levels` are the groups that have rows."""

    name: str
    levels: tuple[str, ...]
    columns: tuple[Column, ...]
    correlated: bool
    term: GroupTerm = field(repr=False)
    blocks: tuple[Block, ...] = field(repr=False)
    positions: Mapping[_Key, int] = field(repr=False)

    def matrix(self, frame: pd.DataFrame) -> GroupMatrix:
        """Return the rows of `frame`. Groups never seen are numbered on from the known ones."""
        codes, keys = _grouped(frame, self.term.columns)
        index = np.array([self.positions.get(key, -1) for key in keys], dtype=np.int64)
        unseen = index < 0
        index[unseen] = len(self.levels) + np.arange(np.count_nonzero(unseen))
        return GroupMatrix(index[codes], matrix_of(self.blocks, frame, self.term.intercept))


def learn_groups(
    terms: Sequence[GroupTerm], cells: pd.DataFrame, pieces: Mapping[Variable, Piece]
) -> tuple[GroupDesign, ...]:
    """Return each term's design. An effect that is given twice for one group is refused."""
    groups = tuple(_learn_group(term, cells, pieces) for term in terms)
    by_grouping: dict[frozenset[str], list[GroupDesign]] = {}
    for group in groups:
        by_grouping.setdefault(frozenset(group.term.columns), []).append(group)
    for same in by_grouping.values():
        _refuse_repeats([group.term for group in same])
        columns = [column for group in same for column in group.columns]
        GROUP_COLUMNS.check(len(columns), f"`{same[0].name}`")
        refuse_shared_names(columns)
    return groups


def _refuse_repeats(terms: Sequence[GroupTerm]) -> None:
    given: set[frozenset[Variable]] = set()
    for term in terms:
        for effect in (Term(()),) * term.intercept + term.terms:
            if frozenset(effect.variables) in given:
                raise term.span.error(
                    f"`{effect.name or INTERCEPT}` is given twice for each `{term.name}`.",
                    "Keep it in one group term. `(0 + x | group)` leaves out the intercept.",
                )
            given.add(frozenset(effect.variables))


def _learn_group(
    term: GroupTerm, cells: pd.DataFrame, pieces: Mapping[Variable, Piece]
) -> GroupDesign:
    blocks = lay_out(term.terms, term.intercept, pieces)
    GROUP_COLUMNS.check(term.intercept + sum(b.width for b in blocks), f"`{term.span.text}`")
    meanings = Meanings(blocks, term.intercept)
    first = (intercept_column(meanings),) if term.intercept else ()
    columns = first + columns_of(blocks, meanings, term.intercept)
    _, keys = _grouped(cells, term.columns)
    positions = {key: position for position, key in enumerate(keys)}
    return GroupDesign(term.name, _labels(keys), columns, term.correlated, term, blocks, positions)


def _grouped(frame: pd.DataFrame, columns: Sequence[str]) -> tuple[Ints, list[_Key]]:
    """Return each row's position among the combinations that occur, and those in sorted order."""
    index = np.zeros(len(frame), dtype=np.int64)
    keys: list[_Key] = [()]
    for column in columns:
        codes, labels = coded(frame[column])
        index, pairs = pd.factorize(index * len(labels) + codes, sort=True)
        keys = [(*keys[pair // len(labels)], labels[pair % len(labels)]) for pair in pairs.tolist()]
    return index, keys


def _labels(keys: Sequence[_Key]) -> tuple[str, ...]:
    """Join with "_" as brms does, unless that would give two groups one label."""
    joined = tuple("_".join(key) for key in keys)
    if len(set(joined)) == len(joined):
        return joined
    return tuple("_".join(map(repr, key)) for key in keys)
