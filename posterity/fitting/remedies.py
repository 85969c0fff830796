"""What to try when chains miss their diagnostics: more draws, or a new start with smaller steps."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from posterity.fitting.chains import Chains
from posterity.posterior.diagnostics import MAX_RHAT, MIN_ESS_TAIL, Diagnostics

_MOST_GROWTH = 12  # times the first draws


@dataclass
class Remedies:
    """Remedies for the chains of all of a model's responses, which stay equally long."""

    runs: Sequence[Chains]
    first_draws: int
    wanted_ess: int
    progress: Callable[[str], None]
    tried: list[str] = field(default_factory=list)

    def try_next(self, diagnostics: Diagnostics) -> bool:
        """Apply the next remedy, and say whether one was needed and left.

        Any divergence gets one new start; only too many get further ones.
        """
        untried = not any(run.restarts for run in self.runs)
        improvable = [run for run in self.runs if run.can_take_smaller_steps]
        if diverged := [
            run for run in improvable if run.diverging or (untried and run.divergences)
        ]:
            count = diagnostics.divergences
            self._restart(diverged, f"{count:,} transition{'s' * (count > 1)} had diverged")
        elif diagnostics.ok:
            return False
        elif self._room() and not any(run.diverging for run in self.runs):
            self._extend(diagnostics)
        elif untried:
            self._restart(improvable, "the chains had mixed slowly")
        else:
            return False
        return True

    def _room(self) -> int:
        return _MOST_GROWTH * self.first_draws - self.runs[0].draws

    def _extend(self, diagnostics: Diagnostics) -> None:
        bulk = self.wanted_ess / (diagnostics.min_ess_bulk or 1)
        shortfall = max(bulk, MIN_ESS_TAIL / (diagnostics.min_ess_tail or 1))
        more = min(
            math.ceil(self.runs[0].draws * np.clip(1.15 * shortfall - 1, 0.4, 3)), self._room()
        )
        cause = (
            "the effective draws were too few" if shortfall > 1 else f"R-hat was above {MAX_RHAT}"
        )
        self._note(f"Drew {more:,} more in each chain, as {cause}.")
        for run in self.runs:
            run.extend(more)

    def _restart(self, runs: Sequence[Chains], cause: str) -> None:
        self._note(f"Started again with smaller steps and a new parameterisation, as {cause}.")
        for run in runs:
            run.restart(run.draws)

    def _note(self, remedy: str) -> None:
        self.tried.append(remedy)
        self.progress(f"sampling, remedy {len(self.tried)}")
