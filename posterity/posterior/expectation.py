"""Expected values on the response's scale, and their weighted sums over rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints
from posterity.data.rows import collapse
from posterity.model.distributions import Distribution
from posterity.model.draws import Draws
from posterity.model.ordinal import Ordinal
from posterity.model.process import Groups, Inputs
from posterity.model.response import Response
from posterity.posterior.grid import shown_categories


@dataclass(frozen=True)
class Expectation:
    """A response with its draws, and the choices that decide what is predicted."""

    response: Response
    draws: Draws
    scale: str | None
    groups: Groups
    seed: int

    def expected(self, distribution: Distribution) -> Floats:
        """Return (draws, rows, values): one for each category, or else only the mean."""
        if not isinstance(distribution, Ordinal) or self.scale == "mean":
            return distribution.mean()[..., None]
        probabilities = distribution.probabilities()
        if self.scale == "cumulative":
            probabilities = probabilities.cumsum(axis=2).clip(max=1)
            probabilities[..., -1] = 1
        return probabilities

    def sums(self, frame: pd.DataFrame, weights: Floats, targets: Ints) -> tuple[Floats, Floats]:
        """Add up the rows' weighted expected values, each in its target; `targets` rise from 0.

        Return the (draws, targets, values) sums, and each row's share of crossed thresholds.
        """
        response = self.response
        inputs = response.inputs_of(frame, self.groups != "typical")
        crossed = np.zeros(len(frame))
        if response.family.support == "real":
            inputs, weights, targets = _pooled(inputs, weights, targets)
        width = max(1, len(shown_categories(response, self.scale)))
        totals = np.zeros((len(self.draws), targets[-1] + 1, width))
        effects = response.group_effects(self.draws, inputs, self.groups, self.seed)
        steps = max(1, len(response.layout.intercepts))
        for rows, distribution in response.chunks(self.draws, inputs, effects, steps):
            values, weight = self.expected(distribution), weights[rows]
            present, starts = np.unique(targets[rows], return_index=True)
            for target, start, end in zip(present, starts, [*starts[1:], None], strict=True):
                totals[:, target] += np.einsum("snk,n->sk", values[:, start:end], weight[start:end])
            if isinstance(distribution, Ordinal):
                crossed[rows] = distribution.crossings().mean(axis=0)
        return totals, crossed


def crossing_notes(share: float) -> tuple[str, ...]:
    """Say how often cs() terms put a cumulative model's thresholds out of order, if ever."""
    if not share:
        return ()
    return (
        f"The thresholds cross in {100 * share:.3g}% of the draws and rows predicted, which lie "
        "outside the observed ones. There, a category between crossed thresholds gets probability "
        "0. An `acat` or `sratio` model cannot cross.",
    )


def _pooled(inputs: Inputs, weights: Floats, targets: Ints) -> tuple[Inputs, Floats, Ints]:
    """Replace rows that share their target, groups and mo() levels by their weighted mean.

    Within such rows the predictor is linear in the columns, so this keeps its weighted sum.
    """
    mean = inputs.mean
    keys = np.column_stack([targets, *(group.index for group in mean.groups), *mean.steps])
    _, _, pool = collapse(pd.DataFrame(keys), np.ones(len(keys), dtype=np.int64))
    order = pool.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(pool[order], prepend=-1))
    first, totals = order[starts], np.bincount(pool, weights).astype(float)

    def average(values: Floats) -> Floats:
        shares = weights / totals[pool]
        return np.add.reduceat((values.T * shares).T[order], starts)

    pooled = replace(
        mean,
        population=average(mean.population),
        specific=mean.specific[first],
        multipliers=average(mean.multipliers),
        steps=tuple(steps[first] for steps in mean.steps),
        offset=average(mean.offset),
        groups=tuple(
            replace(g, index=g.index[first], values=average(g.values)) for g in mean.groups
        ),
    )
    return Inputs(pooled, inputs.spread[first], inputs.trials), totals, targets[first]
