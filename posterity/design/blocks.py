"""Each term's block of columns: contrasts or indicators by R's rules, and their values."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from posterity.arrays import Floats
from posterity.design.pieces import Factor, Piece, suffixes
from posterity.design.terms import Term
from posterity.design.variables import Variable


@dataclass(frozen=True, eq=False)
class Block:
    """A term's columns: each product of one column from each of its pieces."""

    term: Term
    pieces: tuple[Piece, ...]

    @cached_property
    def width(self) -> int:
        return math.prod(len(suffixes(piece)) for piece in self.pieces)

    def picks(self) -> Iterator[tuple[int, ...]]:
        """Yield which column of each piece makes each column; the first piece varies fastest."""
        ranges = [range(len(suffixes(piece))) for piece in reversed(self.pieces)]
        return (pick[::-1] for pick in product(*ranges))

    def name(self, pick: tuple[int, ...]) -> str:
        parts = zip(self.pieces, pick, strict=True)
        return ":".join(piece.variable.label + suffixes(piece)[index] for piece, index in parts)

    def values(self, frame: pd.DataFrame) -> Floats:
        values = self.pieces[0].values(frame)
        for piece in self.pieces[1:]:
            with np.errstate(all="ignore"):
                products = piece.values(frame)[:, :, None] * values[:, None, :]
            values = products.reshape(len(frame), math.prod(products.shape[1:]))
        if not np.isfinite(values).all():
            raise self.term.variables[0].span.error(
                f"`{self.term.name}` is too large to compute with.", "Change its units."
            )
        return values


def lay_out(
    terms: Sequence[Term], intercept: bool, pieces: Mapping[Variable, Piece]
) -> tuple[Block, ...]:
    """Return the block of each term, as R's `model.matrix` codes it.

    A factor takes contrasts where the rest of its term is empty or within an earlier term, and
    otherwise indicators. Without an intercept, the first factor takes indicators in its place.
    As in brms, `mo()` terms are a formula of their own, and neither they nor `cs()` terms ever
    stand in for the intercept.
    """
    margins: dict[bool, list[frozenset[Variable]]] = {False: [], True: []}
    blocks = {}
    for term in sorted(terms, key=lambda term: len(term.variables)):
        own, earlier = frozenset(term.variables), margins[term.monotonic]
        coded = []
        for piece in map(pieces.__getitem__, term.variables):
            if isinstance(piece, Factor):
                rest = own - {piece.variable}
                first = not (intercept or term.monotonic or term.specific)
                intercept |= first
                if first or (rest and not any(map(rest.issubset, earlier))):
                    piece = replace(piece, indicators=True)
            coded.append(piece)
        earlier.append(own)
        blocks[term] = Block(term, tuple(coded))
    return tuple(blocks[term] for term in terms)


def matrix_of(blocks: Sequence[Block], frame: pd.DataFrame, intercept: bool = False) -> Floats:
    """Return the blocks' values side by side, after a column of ones if there is an `intercept`."""
    matrix = np.empty((len(frame), intercept + sum(block.width for block in blocks)))
    start = int(intercept)
    matrix[:, :start] = 1
    for block in blocks:
        matrix[:, start : start + block.width] = block.values(frame)
        start += block.width
    return matrix
