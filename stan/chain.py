"""A chain's tuning and its output."""

from dataclasses import dataclass
from typing import Any

from posterity.arrays import Floats


@dataclass(frozen=True, eq=False)
class Output:
    """Points of the sampler's space, with what the program made of each; a row for each."""

    points: Floats
    derived: Floats  # value, simplexes, effects and correlations, side by side
    log_density: Floats


@dataclass(frozen=True)
class Warmup:
    """How long to tune a new chain, for what acceptance rate, and whether its scales too."""

    iterations: int
    acceptance: float
    learn_scales: bool
    depth: int = 10  # a transition takes at most 2 to this power steps

    def settings(self) -> dict[str, Any]:
        steps = {
            "iter_warmup": self.iterations,
            "adapt_delta": self.acceptance,
            "max_treedepth": self.depth,
        }
        if not self.learn_scales:
            return steps | {"metric": "unit_e"}
        opening, closing = self.iterations // 8, self.iterations // 3
        window = self.iterations - opening - closing
        return steps | {
            "adapt_init_phase": opening,
            "adapt_metric_window": window,
            "adapt_step_size": closing,
        }


@dataclass(frozen=True, eq=False)
class Tuning:
    """What a warm-up found."""

    step_size: float
    variances: Floats
    depth: int

    def settings(self) -> dict[str, Any]:
        fixed = {"iter_warmup": 0, "adapt_engaged": False, "metric": "diag_e"}
        return fixed | {
            "step_size": self.step_size,
            "inv_metric": self.variances,
            "max_treedepth": self.depth,
        }


@dataclass(frozen=True, eq=False)
class Chain:
    output: Output
    divergences: int
    tuning: Tuning
