"""One response's chains, which can be lengthened or started afresh with smaller steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posterity.arrays import Floats
from posterity.fitting.geometry import Geometry, fitted_to
from posterity.stan.adapter import Chain, Output, Session, Warmup

ACCEPTANCES = (0.85, 0.95, 0.99, 0.998)

_WARMUP = 150
_START_SPREAD = 1.5  # in posterior SDs: R-hat needs starts that differ


class Chains:
    """`seed` is a sequence of integers. It decides every draw, however chains are scheduled."""

    def __init__(
        self,
        session: Session,
        geometry: Geometry,
        count: int,
        warmup: int | None,
        seed: Sequence[int],
    ) -> None:
        self.session, self.space, self.count = session, geometry.space, count
        self.warmup = Warmup(warmup or _WARMUP, ACCEPTANCES[0])
        self._rivals = geometry.rivals
        self._rng = np.random.default_rng(seed)
        self._stretches: list[list[Chain]] = []

    @property
    def draws(self) -> int:
        """The draws so far in each chain."""
        return sum(len(stretch[0].output.points) for stretch in self._stretches)

    @property
    def divergences(self) -> int:
        return sum(chain.divergences for stretch in self._stretches for chain in stretch)

    @property
    def can_take_smaller_steps(self) -> bool:
        return self.warmup.acceptance < ACCEPTANCES[-1]

    def output(self) -> Output:
        """Return all draws, one chain after another."""
        parts = [stretch[i].output for i in range(self.count) for stretch in self._stretches]
        return Output(
            np.concatenate([part.points for part in parts]),
            np.concatenate([part.derived for part in parts]),
            np.concatenate([part.log_density for part in parts]),
        )

    def start(self, draws: int) -> None:
        self._stretches = [
            self.session.start_chains(self.space, self._starts(), self.warmup, draws, self._seed())
        ]

    def extend(self, draws: int) -> None:
        self._stretches.append(
            self.session.continue_chains(self.space, self._stretches[-1], draws, self._seed())
        )

    def restart(self, draws: int) -> None:
        """Start again with smaller steps and a longer warm-up, in a space shaped by the old draws."""
        acceptance = ACCEPTANCES[ACCEPTANCES.index(self.warmup.acceptance) + 1]
        self.warmup = replace(
            self.warmup, iterations=self.warmup.iterations * 3 // 2, acceptance=acceptance
        )
        if not self._rivals:
            self.space = fitted_to(self.space, self.output().points)
        self.start(draws)

    def _starts(self) -> Floats:
        starts = self._rng.uniform(-_START_SPREAD, _START_SPREAD, (self.count, self.space.size))
        for rival in self._rivals:
            starts[1::2] += rival
        # Where the curvature at the mode misleads, a start can be impossible: draw those in.
        for _ in range(20):
            _, gradients = self.session.log_density(self.space, starts)
            wild = ~(np.abs(gradients).max(axis=1) < 1e3)
            if self._rivals or not wild.any():
                break
            starts[wild] /= 3
        return starts

    def _seed(self) -> int:
        return int(self._rng.integers(2**31))
