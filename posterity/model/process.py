"""How one response arises from its predictors and parameters, in any rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints
from posterity.design.coding import Coding
from posterity.design.design import Design, Matrices
from posterity.design.formula import Formula
from posterity.design.groups import GroupMatrix
from posterity.design.transforms import Numeric
from posterity.model.distributions import Distribution
from posterity.model.draws import Draws
from posterity.model.families import Family
from posterity.model.joint_priors import correlation_matrices
from posterity.model.layout import GroupLayout, Layout, names
from posterity.model.links import LINKS
from posterity.model.outcome import category_scores

Groups = Literal["observed", "typical", "new"]

_CHUNK_VALUES = 500_000  # draws times rows at once: small enough to stay near the processor


@dataclass(frozen=True, eq=False)
class Inputs:
    """Some rows, as the numbers that a response's distribution depends on."""

    mean: Matrices
    spread: Floats  # the columns of log sigma or log disc, without an intercept
    trials: Floats  # empty unless binomial

    def __len__(self) -> int:
        return len(self.spread)


@dataclass(frozen=True, eq=False)
class Process:
    """A response's family, designs and parameter names: all but its data and priors."""

    name: str
    formula: Formula
    family: Family
    design: Design
    spread_formula: Formula | None
    spread_design: Design | None
    trials: Numeric | None
    categories: tuple[str, ...]
    layout: Layout

    @property
    def codings(self) -> dict[str, Coding]:
        spread = self.spread_design.codings if self.spread_design else {}
        return {**spread, **self.design.codings}

    @cached_property
    def scores(self) -> Floats:
        """The value of each category."""
        return category_scores(self.categories)

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that predictions need."""
        return tuple(dict.fromkeys((*self.formula.predictors, *self._other_columns)))

    @property
    def group_columns(self) -> tuple[str, ...]:
        """The predictors that do nothing but name groups."""
        return tuple(c for c in self.formula.group_columns if c not in self._other_columns)

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The levels of each predictor that can take no other values."""
        return {**(self.spread_design.levels if self.spread_design else {}), **self.design.levels}

    @property
    def _other_columns(self) -> tuple[str, ...]:
        spread = self.spread_formula.predictors if self.spread_formula else ()
        return spread + (self.formula.trials.columns if self.formula.trials else ())

    def inputs_of(self, frame: pd.DataFrame, groups: bool = True) -> Inputs:
        """Return the rows of `frame`, which needs the group columns only for `groups`."""
        spread = self.spread_design
        return Inputs(
            self.design.matrices(frame, groups),
            spread.matrices(frame).population if spread else np.empty((len(frame), 0)),
            self.trials.values(frame)[:, 0] if self.trials else np.empty(0),
        )

    def chunks(
        self, draws: Draws, inputs: Inputs, effects: list[Floats], width: int = 1
    ) -> Iterator[tuple[slice, Distribution]]:
        """Yield the distribution in a few rows at a time.

        `effects` are from `group_effects`. `width` is how many values the caller will hold for
        each draw and row.
        """
        predictor = _Predictor(self, draws, effects)
        size = max(1, _CHUNK_VALUES // (len(draws) * width))
        for start in range(0, len(inputs), size):
            rows = slice(start, min(start + size, len(inputs)))
            yield rows, predictor.distribution(inputs, rows)

    def group_effects(
        self, draws: Draws, inputs: Inputs, groups: Groups, seed: int
    ) -> list[Floats]:
        """Return each group term's (effects, levels, S) values, drawing those of unseen levels."""
        if groups == "typical":
            return []
        effects = []
        for number, (term, matrix) in enumerate(
            zip(self.layout.groups, inputs.mean.groups, strict=True)
        ):
            known = draws.columns(term.effects).T.reshape(len(term.sds), -1, len(draws))
            needed = max(known.shape[1], matrix.index.max(initial=0) + 1)
            kept = known[:, :0] if groups == "new" else known
            if unseen := needed - kept.shape[1]:
                rng = np.random.default_rng([seed, number])
                kept = np.concatenate([kept, draw_effects(term, draws, unseen, rng)], axis=1)
            effects.append(kept)
        return effects


def covariance_roots(term: GroupLayout, draws: Draws) -> Floats:
    """Return an (S, q, q) square root of a group term's covariance."""
    correlations = correlation_matrices(draws.columns(names(term.correlations)), len(term.sds))
    # A stored correlation can have been rounded to exactly 1.
    roots = np.linalg.cholesky(correlations + 1e-13 * np.eye(len(term.sds)))
    scaled: Floats = draws.columns(names(term.sds))[..., None] * roots
    return scaled


def draw_effects(term: GroupLayout, draws: Draws, levels: int, rng: np.random.Generator) -> Floats:
    """Return (effects, levels, S) values for levels that no data inform."""
    standard = rng.standard_normal((levels, len(draws), len(term.sds)))
    effects: Floats = np.einsum("sij,lsj->ils", covariance_roots(term, draws), standard)
    return effects


class _Predictor:
    """The draws arranged once, for many chunks of rows. Its own arrays are (rows, draws)."""

    def __init__(self, process: Process, draws: Draws, effects: list[Floats]) -> None:
        layout = process.layout
        self.process, self.effects = process, effects
        self.intercepts = draws.columns(names(layout.intercepts))
        self.population = draws.columns(names(layout.population)).T
        self.monotonic = draws.columns(names(layout.monotonic)).T
        self.heights = [_heights(draws.columns(names(simplex))) for simplex in layout.simplexes]
        self.specific = draws.columns(names(layout.specific))
        self.spread_intercept = draws.columns(names(layout.spread_intercept)).sum(axis=1)
        self.spread = draws.columns(names(layout.spread)).T
        self.constants = {
            slot.kind: draws[slot.name][:, None] for slot in layout.sigma + layout.extra
        }

    def distribution(self, inputs: Inputs, rows: slice) -> Distribution:
        family = self.process.family
        fields: dict[str, Any] = dict(self.constants)
        if self.process.spread_design:
            log_spread = inputs.spread[rows] @ self.spread + self.spread_intercept
            fields["disc" if family.ordinal else "sigma"] = np.exp(log_spread).T
        if family.link in LINKS:
            fields["link"] = LINKS[family.link]
        if family.support == "successes":
            fields["trials"] = inputs.trials[rows]
        if family.ordinal:
            columns = inputs.mean.specific[rows]
            count, steps = self.intercepts.shape
            fields["specific"] = self.specific.reshape(count, columns.shape[1], steps)
            fields |= {"thresholds": self.intercepts, "specific_columns": columns}
            fields["scores"] = self.process.scores
        return family.distribution(self._eta(inputs.mean, rows).T, **fields)

    def _eta(self, matrices: Matrices, rows: slice) -> Floats:
        eta: Floats = matrices.population[rows] @ self.population
        if not self.process.family.ordinal:
            eta += self.intercepts.sum(axis=1)
        if self.process.formula.offsets:
            eta += matrices.offset[rows, None]
        heights = iter(self.heights)
        for j, steps in enumerate(matrices.steps):
            term = matrices.multipliers[rows, j, None] * self.monotonic[j]
            for level in steps[rows].T:
                term *= next(heights)[level]
            eta += term
        for effects, matrix in zip(self.effects, matrices.groups, strict=False):
            _add_effects(eta, effects, matrix, rows)
        return eta


def _heights(simplex: Floats) -> Floats:
    """Return D times the running sum of D weights, as (levels, S)."""
    return np.cumulative_sum(simplex.shape[1] * simplex.T, axis=0, include_initial=True)


def _add_effects(eta: Floats, effects: Floats, matrix: GroupMatrix, rows: slice) -> None:
    index: Ints = matrix.index[rows]
    for effect, column in zip(effects, matrix.values[rows].T, strict=True):
        eta += effect[index] if (column == 1).all() else effect[index] * column[:, None]
