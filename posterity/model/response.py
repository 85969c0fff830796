"""One response of a model: its process, with the data and the priors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints
from posterity.model import weighted
from posterity.model.distributions import Distribution
from posterity.model.draws import Draws
from posterity.model.layout import Slots, names
from posterity.model.parameters import Parameter
from posterity.model.priors import Prior
from posterity.model.process import Groups, Inputs, Process


@dataclass(frozen=True, eq=False)
class Response(Process):
    """`y`, `weights` and `inputs` are over the model's cells.

    An intercept's prior is on its value at `means`, and log sigma's at `spread_means`. These are
    the column means, or zeros where there is no intercept.
    """

    y: Floats
    weights: Ints
    inputs: Inputs
    parameters: dict[str, Parameter]
    means: Floats
    spread_means: Floats

    @cached_property
    def sd(self) -> float:
        """The response's SD, on its own scale."""
        values = self.scores[self.y.astype(int)] if self.family.ordinal else self.y
        return float(weighted.sd(values, self.weights))

    @property
    def concentration(self) -> float:
        """That of a Dirichlet prior on the category probabilities, or 0 if there is none."""
        priors = self.priors_of(self.layout.intercepts[:1])
        return priors[0].arguments[0] if priors and priors[0].joint else 0.0

    def priors_of(self, slots: Slots) -> list[Prior]:
        return [self.parameters[slot.name].prior for slot in slots]

    def distributions(
        self,
        draws: Draws,
        frame: pd.DataFrame | None = None,
        groups: Groups = "observed",
        seed: int = 0,
    ) -> Iterator[tuple[slice, Distribution]]:
        """Yield the distribution in chunks of `frame`'s rows, by default the model's cells.

        Unseen and new groups are drawn from `seed`, so two calls with one seed share them.
        """
        inputs = self.inputs if frame is None else self.inputs_of(frame, groups != "typical")
        effects = self.group_effects(draws, inputs, groups, seed)
        return self.chunks(draws, inputs, effects, max(1, len(self.layout.intercepts)))

    def log_likelihood(self, draws: Draws, width: int) -> Iterator[tuple[slice, Floats]]:
        """Yield the (S, cells) log likelihood of one observation, in chunks of cells."""
        effects = self.group_effects(draws, self.inputs, "observed", 0)
        for cells, distribution in self.chunks(draws, self.inputs, effects, width):
            yield cells, distribution.log_density(self.y[cells])

    def centred(self, draws: Draws) -> Draws:
        """Return the draws with intercepts at the column means, where their priors apply."""
        return self._move_intercepts(draws, 1)

    def uncentred(self, draws: Draws) -> Draws:
        """Undo `centred`."""
        return self._move_intercepts(draws, -1)

    def _move_intercepts(self, draws: Draws, direction: int) -> Draws:
        layout = self.layout
        shift = direction * draws.columns(names(layout.population)) @ self.means
        shift = -shift if self.family.ordinal else shift
        spread_shift = direction * draws.columns(names(layout.spread)) @ self.spread_means
        moved = {name: draws[name] + shift for name in names(layout.intercepts)}
        moved |= {name: draws[name] + spread_shift for name in names(layout.spread_intercept)}
        return draws.replace(moved)

    @cached_property
    def specific_patterns(self) -> Floats:
        """The distinct rows of the cs() columns on which thresholds must stay ordered."""
        columns = self.inputs.mean.specific
        if not (self.family.cumulative and columns.size):
            return columns[:0]
        if columns.shape[1] == 1:
            return np.array([[columns.min()], [columns.max()]])
        return np.unique(columns, axis=0)
