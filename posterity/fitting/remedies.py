"""What to try when chains miss their diagnostics: smaller steps, a new shape, or more draws."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from posterity.fitting.chains import Chains
from posterity.posterior.diagnostics import MAX_RHAT, MIN_ESS_TAIL, Diagnostics

_MOST_GROWTH = 12  # times the first draws
_SLOW_SHARE = 0.22  # of draws that are effective: below it, a new start costs less than going on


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

        Any divergence gets smaller steps once; only too many get smaller ones still.
        """
        efficiency = (diagnostics.min_ess_bulk or 0) / self._transitions()
        diverged = [
            run for run in self.runs if run.diverging or (run.divergences and not run.caution)
        ]
        if improvable := [run for run in diverged if run.can_take_smaller_steps]:
            share = f"{diagnostics.divergences:,} of {self._transitions():,} transitions"
            self._note(f"Started again with smaller steps, as {share} had diverged.")
            for run in improvable:
                run.take_smaller_steps()
        elif diagnostics.ok or diverged:
            return False
        elif efficiency < _SLOW_SHARE and not all(run.reshaped for run in self.runs):
            self._note("Started again with a new parameterisation, as the chains had mixed slowly.")
            for run in self.runs:
                run.reshape()
        elif self._room():
            self._extend(diagnostics)
        else:
            return False
        return True

    def _transitions(self) -> int:
        return self.runs[0].draws * self.runs[0].count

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

    def _note(self, remedy: str) -> None:
        self.tried.append(remedy)
        self.progress(f"sampling, remedy {len(self.tried)}")
