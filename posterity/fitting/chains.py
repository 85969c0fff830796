"""One response's chains, which can be lengthened or started afresh with smaller steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posterity.arrays import Floats
from posterity.fitting.geometry import Geometry, fitted_to
from posterity.posterior.diagnostics import MAX_DIVERGENT_SHARE
from posterity.stan.adapter import Session
from posterity.stan.chain import Chain, Output, Warmup

# The first try trusts the space to be round, and tunes only the step size.
_WARMUPS = (
    Warmup(80, 0.8, learn_scales=False),
    Warmup(200, 0.93, learn_scales=True),
    Warmup(350, 0.99, learn_scales=True),
    Warmup(500, 0.998, learn_scales=True),
)
_FIRST_DEPTH = 7  # A space that needs longer paths is cheaper to reshape than to sample in.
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
        self.caution, self.reshaped = 0, False
        self._first_warmup = warmup
        self._rivals = geometry.rivals
        self._rng = np.random.default_rng(seed)
        self._stretches: list[list[Chain]] = []

    @property
    def warmup(self) -> Warmup:
        """A stated length holds for the first try, and is the least for a later one."""
        usual, stated = _WARMUPS[self.caution], self._first_warmup or 0
        iterations = max(usual.iterations, stated) if self.caution else stated or usual.iterations
        depth = usual.depth if self.reshaped else _FIRST_DEPTH
        return replace(usual, iterations=iterations, depth=depth)

    @property
    def draws(self) -> int:
        """The draws so far in each chain."""
        return sum(len(stretch[0].output.points) for stretch in self._stretches)

    @property
    def divergences(self) -> int:
        return sum(chain.divergences for stretch in self._stretches for chain in stretch)

    @property
    def diverging(self) -> bool:
        """Whether more transitions diverged than a sound fit may have."""
        return self.divergences > MAX_DIVERGENT_SHARE * self.draws * self.count

    @property
    def can_take_smaller_steps(self) -> bool:
        return self.caution + 1 < len(_WARMUPS)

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

    def reshape(self) -> None:
        """Start again, in a space shaped by the draws so far. No one shape suits two modes."""
        self.reshaped = True
        if not self._rivals:
            self.space = fitted_to(self.session, self.space, self.output())
        self.start(self.draws)

    def take_smaller_steps(self) -> None:
        self.caution += 1
        self.reshape()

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
