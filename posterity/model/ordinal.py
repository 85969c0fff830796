"""The ordinal families. A value is a category's index, from 0."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import scipy

from posterity.arrays import Bools, Floats, Ints
from posterity.model.distributions import Distribution
from posterity.model.links import Link


@dataclass(frozen=True, eq=False)
class Ordinal(Distribution):
    """A distribution over K categories, from K - 1 steps."""

    link: Link
    thresholds: Floats  # (S, K - 1)
    specific: Floats  # (S, c, K - 1): the cs() coefficients
    specific_columns: Floats  # (n, c)
    scores: Floats  # (K,)
    disc: Floats | None = None

    @abstractmethod
    def probabilities(self) -> Floats:
        """Return each category's probability, as (S, n, K)."""

    def crossings(self) -> Bools:
        """Return where thresholds that ought to be ordered are not."""
        return np.zeros(self.eta.shape, dtype=bool)

    def mean(self) -> Floats:
        return self.probabilities() @ self.scores

    def draw(self, rng: np.random.Generator) -> Floats:
        cumulative = self.probabilities()[..., :-1].cumsum(axis=-1)
        passed: Floats = (rng.random((*self.eta.shape, 1)) > cumulative).sum(axis=-1, dtype=float)
        return passed

    def _steps(self) -> Floats:
        """Return d (t_k - eta) at every step, as (S, n, K - 1)."""
        steps = self.thresholds[:, None, :] - self.eta[..., None]
        if self.specific.size:
            steps -= self.specific_columns @ self.specific
        return steps if self.disc is None else steps * self.disc[..., None]


class Cumulative(Ordinal):
    def probabilities(self) -> Floats:
        # Outside the observed rows cs() can cross thresholds; the category between them gets 0.
        cumulative = np.maximum.accumulate(self.link.cdf(self._steps()), axis=-1)
        return np.diff(cumulative, axis=-1, prepend=0, append=1)

    def crossings(self) -> Bools:
        if not self.specific.size:
            return super().crossings()
        return np.asarray((np.diff(self._steps(), axis=-1) < 0).any(axis=-1))

    def log_density(self, y: Floats) -> Floats:
        category = y.astype(np.int64)
        return self.link.log_between(self._step(category - 1), self._step(category))

    def _step(self, index: Ints) -> Floats:
        """Return one step for each row, infinite beyond the first and the last."""
        inside = index.clip(0, self.thresholds.shape[1] - 1)
        step = self.thresholds[:, inside] - self.eta
        for j, column in enumerate(self.specific_columns.T):
            step -= self.specific[:, j, inside] * column
        if self.disc is not None:
            step *= self.disc
        step[:, index < inside] = -np.inf
        step[:, index > inside] = np.inf
        return step


class _FromLogMass(Ordinal):
    """A family whose categories' log probabilities all come from one pass over the steps."""

    @abstractmethod
    def _log_mass(self) -> Floats: ...

    def probabilities(self) -> Floats:
        return np.exp(self._log_mass())

    def log_density(self, y: Floats) -> Floats:
        return self._log_mass()[:, np.arange(len(y)), y.astype(int)]


class StoppingRatio(_FromLogMass):
    def _log_mass(self) -> Floats:
        steps = self._steps()
        return _sequential(self.link.log_below(steps), self.link.log_above(steps))


class ContinuationRatio(_FromLogMass):
    def _log_mass(self) -> Floats:
        steps = -self._steps()
        return _sequential(self.link.log_above(steps), self.link.log_below(steps))


class AdjacentCategory(_FromLogMass):
    def _log_mass(self) -> Floats:
        steps = -self._steps()
        log_odds = self.link.log_below(steps) - self.link.log_above(steps)
        mass: Floats = scipy.special.log_softmax(_running_total(log_odds.clip(max=1e300)), axis=-1)
        return mass


def _sequential(log_stop: Floats, log_pass: Floats) -> Floats:
    mass = _running_total(log_pass)
    mass[..., :-1] += log_stop
    return mass


def _running_total(steps: Floats) -> Floats:
    return np.cumulative_sum(steps, axis=-1, include_initial=True)
