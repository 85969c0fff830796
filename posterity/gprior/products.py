"""Cross-products of an ANOVA's columns: all that its likelihood needs of the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posterity.arrays import Floats, Ints
from posterity.gprior.columns import Cells, Term
from posterity.limits import DESIGN_COLUMNS, DESIGN_VALUES

INTERCEPT, RESPONSE = 0, -1
"""Positions among the dense columns."""
RANK_TOLERANCE = 1e-10
"""A direction that keeps less than this share of its sum of squares counts as absent."""


@dataclass(frozen=True, eq=False)
class Elimination:
    """The dense columns split into a part outside each block's columns and a part inside.

    Blocks with equal cross-products share a pattern. With Z = Q R for a block, `roots` holds R
    for each pattern and `inside` holds Q'X for each block.
    """

    outside: Floats
    """(p, p)"""
    roots: Floats
    """(patterns, q, q)"""
    pattern_of: Ints
    """(blocks,)"""
    inside: Floats
    """(blocks, q, p)"""


@dataclass(frozen=True, eq=False)
class Products:
    """Cross-products, with those of the largest grouping kept as one small block for each group.

    The p dense columns are the intercept, the fixed terms, other groupings' terms and the response.
    """

    n: int
    dense: Floats
    """(p, p)"""
    dense_columns: Mapping[Term, Ints]
    blocks: Floats
    """(blocks, q, q)"""
    block_columns: Mapping[Term, Ints]
    mixed: Floats
    """(blocks, q, p)"""

    @cached_property
    def centred(self) -> Floats:
        """The dense cross-products about the columns' means."""
        sums = self.dense[INTERCEPT]
        return np.asarray(self.dense - np.outer(sums, sums) / self.n)

    @cached_property
    def elimination(self) -> Elimination:
        """The dense columns in terms of each block's own orthonormal basis."""
        count, q, p = self.mixed.shape
        _, first, pattern_of = np.unique(
            self.blocks.reshape(count, q * q).round(9),
            axis=0,
            return_index=True,
            return_inverse=True,
        )
        values, vectors = np.linalg.eigh(self.blocks[first])
        kept = values > RANK_TOLERANCE * values.max(axis=1, keepdims=True, initial=0)
        lengths = np.sqrt(np.where(kept, values, 1))[:, :, None]
        axes = vectors.mT * kept[:, :, None]
        inside = (axes / lengths)[pattern_of] @ self.mixed
        stacked = inside.reshape(count * q, p)
        return Elimination(self.dense - stacked.T @ stacked, axes * lengths, pattern_of, inside)

    @property
    def block_term_of(self) -> Ints:
        """For each column of a block, the position of its term."""
        own = self.block_columns.values()
        return np.array([at for at, columns in enumerate(own) for _ in columns], dtype=np.int64)

    def columns(self, terms: Sequence[Term]) -> Ints:
        """Return the dense columns of `terms`, in order."""
        return np.array([c for term in terms for c in self.dense_columns[term]], dtype=np.int64)


def cross_products(cells: Cells, fixed: Sequence[Term], random: Sequence[Term]) -> Products:
    """Reduce the cells to cross-products, without ever forming a random term's indicators."""
    by_grouping = {
        key: [t for t in random if t.groups == key] for key in (t.groups for t in random)
    }
    largest, *others = sorted(
        by_grouping.values(), key=lambda terms: -sum(map(cells.size, terms))
    ) or [[]]
    _check_size(cells, fixed, largest, [term for terms in others for term in terms])

    def part(terms: Sequence[Term]) -> _Part:
        values = np.hstack([cells.values(term) for term in terms])
        grouping = cells.groupings[terms[0].groups]
        return _Part(values, grouping.codes, len(grouping.levels))

    ones = np.ones((len(cells.weights), 1))
    parts = [
        _Part(np.hstack([ones, *map(cells.values, fixed)])),
        *(part([term]) for terms in others for term in terms),
        _Part(cells.means[:, None]),
    ]
    dense = np.block([[a.cross(b, cells.weights) for b in parts] for a in parts])
    dense[RESPONSE, RESPONSE] += cells.scatter
    blocks, mixed = np.empty((0, 0, 0)), np.empty((0, 0, len(dense)))
    if largest:
        own = part(largest)
        blocks = _sums(own.values * cells.weights[:, None], own.values, own.group_of, own.groups)
        mixed = np.hstack([own.cross(b, cells.weights) for b in parts])
        mixed = mixed.reshape(own.groups, -1, len(dense))
    dense_terms = [*fixed, *(term for terms in others for term in terms)]
    dense_columns = _positions({term: cells.size(term) for term in dense_terms}, start=1)
    block_columns = _positions({term: cells.width(term) for term in largest}, start=0)
    return Products(int(cells.weights.sum()), dense, dense_columns, blocks, block_columns, mixed)


@dataclass(frozen=True, eq=False)
class _Part:
    """Columns that repeat `values` for each group, and are zero outside that group's cells."""

    values: Floats
    group_of: Ints | int = 0
    groups: int = 1

    def cross(self, other: "_Part", weights: Ints) -> Floats:
        pair_of = self.group_of * other.groups + other.group_of
        left = self.values * weights[:, None]
        sums = _sums(left, other.values, pair_of, self.groups * other.groups)
        by_pair = sums.reshape(self.groups, other.groups, *sums.shape[1:])
        return by_pair.swapaxes(1, 2).reshape(self.groups * left.shape[1], -1)


def _sums(left: Floats, right: Floats, group_of: Ints | int, groups: int) -> Floats:
    """Return left'right within each group, as (groups, left's columns, right's columns)."""
    if isinstance(group_of, int):
        return (left.T @ right)[None]
    order = np.argsort(group_of, kind="stable")
    present, starts = np.unique(group_of[order], return_index=True)
    sums, right = np.zeros((groups, left.shape[1], right.shape[1])), right[order]
    for position, column in enumerate(left[order].T):
        sums[present, position] = np.add.reduceat(column[:, None] * right, starts)
    return sums


def _positions(sizes: Mapping[Term, int], start: int) -> dict[Term, Ints]:
    ends = start + np.cumsum(list(sizes.values()), dtype=np.int64)
    return {term: np.arange(end - sizes[term], end) for term, end in zip(sizes, ends, strict=True)}


def _check_size(
    cells: Cells, fixed: Sequence[Term], largest: Sequence[Term], others: Sequence[Term]
) -> None:
    columns = sum(map(cells.size, [*fixed, *others])) + sum(map(cells.width, largest))
    DESIGN_COLUMNS.check(columns, "The design, apart from its largest random factor,")
    held = len(cells.weights) * sum(map(cells.width, [*fixed, *largest, *others]))
    DESIGN_VALUES.check(max(held, columns * sum(map(cells.size, largest))), "The design")
