"""What each coefficient estimates, derived from the inverses of the codings.

A coefficient is a weighted sum over cells: the product of one row of each of its factors'
hypothesis matrices, taken where every other term that could add to that sum is zero.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from posterity.arrays import Floats
from posterity.design.blocks import Block
from posterity.design.coding import Coding
from posterity.design.pieces import Factor, Piece, Steps, is_indicators
from posterity.design.transforms import Numeric
from posterity.design.variables import Variable, spelt
from posterity.design.wording import ROUNDING, spelt_out, weighted_sum

_CELLS_SPELT_OUT = 4
_CONDITIONS_SPELT_OUT = 8

# A factor's coding, with weights on its levels.
_Weighted = tuple[Coding, Floats]
# Opening words that several conditions may share, and the rest of one.
_Condition = tuple[str, str]


class Meanings:
    """Puts the coefficients of one linear predictor into words."""

    def __init__(
        self, blocks: Sequence[Block], intercept: bool, offsets: Sequence[Variable] = ()
    ) -> None:
        self._blocks = blocks
        self.has_intercept = intercept
        self._offsets = offsets
        self._held: dict[Block | None, list[Piece] | None] = {}

    def intercept(self) -> str:
        held = self._held_for(None)
        return "the constant, which other terms overlap" if held is None else self._text([], held)

    def column(self, block: Block, pick: tuple[int, ...]) -> str:
        held = self._held_for(block)
        if held is None:
            return f"the weight of column {block.name(pick)}, which other terms overlap"
        text = self._text(list(zip(block.pieces, pick, strict=True)), held)
        return text + self._sharing_a_column(block, held)

    @cached_property
    def _terms(self) -> dict[Block | None, dict[str, Piece]]:
        """The pieces of each term by name, lowest order first. The intercept is None."""
        blocks = sorted(self._blocks, key=lambda block: len(block.pieces))
        terms: dict[Block | None, dict[str, Piece]] = {None: {}} if self.has_intercept else {}
        return terms | {b: {piece.variable.name: piece for piece in b.pieces} for b in blocks}

    def _held_for(self, block: Block | None) -> list[Piece] | None:
        if block not in self._held:
            self._held[block] = self._to_hold(block)
        return self._held[block]

    def _to_hold(self, block: Block | None) -> list[Piece] | None:
        """Return the variables that must be at zero to isolate a term; None if none would do."""
        own = self._terms.get(block, {})
        differenced = {name for name, piece in own.items() if not is_indicators(piece)}
        held: dict[str, Piece] = {}
        for other, pieces in self._terms.items():
            if other is block or not differenced <= pieces.keys():
                continue
            extra = {n: p for n, p in pieces.items() if n not in own and not is_indicators(p)}
            if not extra:
                return None
            if held.keys().isdisjoint(extra):
                held |= extra
        return list(held.values())

    def _text(self, own: Sequence[tuple[Piece, int]], held: Sequence[Piece]) -> str:
        factors = [(piece, index) for piece, index in own if isinstance(piece, Factor)]
        units = [_unit(piece, index) for piece, index in own if not isinstance(piece, Factor)]
        compared = [(p.coding, p.coding.hypotheses[i + 1]) for p, i in factors if not p.indicators]
        fixed = [(p.coding, _one_level(p.coding, i)) for p, i in factors if p.indicators]
        fixed += [(p.coding, p.coding.hypotheses[0]) for p in held if isinstance(p, Factor)]
        if not units and not compared:
            compared, fixed = _cell_of(fixed)
        conditions = [_factor_at(*weighted) for weighted in fixed]
        conditions += [_at_zero(piece) for piece in held if not isinstance(piece, Factor)]
        if all(is_indicators(piece) for piece, _ in own):
            conditions += [("at", f"{offset.name} = 0") for offset in self._offsets]
        return _estimate(compared, units) + _joined(conditions)

    def _sharing_a_column(self, block: Block, held: Sequence[Piece]) -> str:
        """Mention variables such as `I(x^2)`, which cannot in fact stay put while `x` changes."""
        mentioned = {piece.variable for piece in (*block.pieces, *held)}
        shared = {
            other.name: None
            for variable in block.term.variables
            for column in variable.columns
            for other in self._users[column]
            if other not in mentioned
        }
        return f", with {_few(list(shared))} held fixed" if shared else ""

    @cached_property
    def _users(self) -> Mapping[str, Mapping[Variable, None]]:
        users: dict[str, dict[Variable, None]] = {}
        variables = (variable for block in self._blocks for variable in block.term.variables)
        for variable in (*variables, *self._offsets):
            for column in variable.columns:
                users.setdefault(column, {})[variable] = None
        return users


def _one_level(coding: Coding, index: int) -> Floats:
    return np.eye(1, len(coding.levels), index).ravel()


def _cell_of(fixed: list[_Weighted]) -> tuple[list[_Weighted], list[_Weighted]]:
    """Split the factors of a plain mean into those that name its cell, and the others."""
    if len(fixed) == 1:
        return fixed, []
    single = [weighted for weighted in fixed if np.count_nonzero(weighted[1]) == 1]
    named = single[:_CONDITIONS_SPELT_OUT]
    return named, [w for w in fixed if not any(w is chosen for chosen in named)]


def _estimate(compared: Sequence[_Weighted], units: Sequence[str]) -> str:
    per = " and ".join(f"per {unit}" for unit in units)
    if not compared:
        return f"change in the mean {per}" if units else "the mean"
    if units:
        return f"{_over_cells(compared, 'slope')}, {per}"
    return _over_cells(compared, "mean")


def _over_cells(compared: Sequence[_Weighted], quantity: str) -> str:
    """Write the weighted sum of `quantity` over the cells of one factor or more."""
    if len(compared) == 1:
        coding, weights = compared[0]
        return weighted_sum(weights, lambda index: f"{quantity}({coding.level(index)})")
    if math.prod(int(np.count_nonzero(weights)) for _, weights in compared) > _CELLS_SPELT_OUT:
        parts = [f"[{_over_cells([weighted], quantity)}]" for weighted in compared]
        return "interaction of " + " with ".join(parts)
    levels = [
        [(coding.level(index), weights[index]) for index in np.flatnonzero(weights).tolist()]
        for coding, weights in compared
    ]
    cells = [
        (math.prod(w for _, w in cell), f"{quantity}({', '.join(name for name, _ in cell)})")
        for cell in product(*levels)
    ]
    return spelt_out(cells[::-1])


def _unit(piece: Numeric | Steps, index: int) -> str:
    variable = piece.variable
    if isinstance(piece, Steps):
        return f"average step of {variable.columns[0]} from {piece.levels[0]} to {piece.levels[-1]}"
    if piece.polynomials:
        return f"unit of the degree-{index + 1} column of {variable.name}"
    if learnt := piece.standardisers.get(variable.name):
        return f"{'SD' if learnt.sd else 'unit'} of {learnt.argument}"
    return f"unit of {variable.name}"


def _factor_at(coding: Coding, weights: Floats) -> _Condition:
    if np.count_nonzero(weights) == 1:
        return "at", f"{coding.factor} = {coding.levels[int(weights.argmax())]}"
    if np.ptp(weights) < ROUNDING:
        return "averaged over the levels of", coding.factor
    mixture = weighted_sum(weights, lambda index: f"[{coding.levels[index]}]")
    return "with", f"{coding.factor} weighted as {mixture}"


def _at_zero(piece: Numeric | Steps) -> _Condition:
    variable = piece.variable
    if isinstance(piece, Steps):
        return "at", f"{variable.columns[0]} = {piece.levels[0]}"
    if piece.polynomials:
        return "averaged over the observed", spelt(variable.node)
    if learnt := piece.standardisers.get(variable.name):
        return "at", f"{learnt.argument} = its mean"
    return "at", f"{variable.name} = 0"


def _joined(conditions: Sequence[_Condition]) -> str:
    by_opening: dict[str, list[str]] = {}
    for opening, text in conditions:
        by_opening.setdefault(opening, []).append(text)
    return "".join(f", {opening} {_few(texts)}" for opening, texts in sorted(by_opening.items()))


def _few(parts: Sequence[str]) -> str:
    rest = len(parts) - _CONDITIONS_SPELT_OUT
    if rest > 0:
        parts = [*parts[:_CONDITIONS_SPELT_OUT], f"likewise for {rest:,} more"]
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
