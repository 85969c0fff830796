"""One pass over the log likelihood, which serves LOO, WAIC and prior sensitivity.

See Vehtari, Gelman and Gabry (2017), doi:10.1007/s11222-016-9696-4.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from posterity.arrays import Floats, Ints
from posterity.posterior.psis import log_sum_exp, smooth


@dataclass(frozen=True)
class Pointwise:
    """The figures of one observation in each cell, each (cells,), and the total of each draw."""

    elpd_loo: Floats
    pareto_k: Floats
    lppd: Floats
    variance: Floats
    log_likelihood: Floats


def scan(chunks: Iterable[tuple[slice, Floats]], weights: Ints, efficiency: float) -> Pointwise:
    """Reduce chunks of (draws, cells) log likelihoods, whose cells hold `weights` observations.

    `efficiency` is the number of effective draws per draw.
    """
    figures = np.empty((4, len(weights)))
    total = np.zeros(1)
    for cells, chunk in chunks:
        total = total + chunk @ weights[cells]
        figures[:, cells] = _figures(np.ascontiguousarray(chunk.T), efficiency)
    elpd_loo, pareto_k, lppd, variance = figures
    return Pointwise(elpd_loo, pareto_k, lppd, variance, total)


def relative_efficiency(ess: Floats, draws: int) -> float:
    """Return the parameters' mean number of effective draws per draw, or 1 if none is known."""
    known = ess[np.isfinite(ess)]
    return float(known.mean()) / draws if len(known) else 1.0


def total_and_error(values: Floats, weights: Ints) -> tuple[float, float]:
    """Return the sum over observations of the cells' `values`, and its standard error."""
    count = int(weights.sum())
    total = float(values @ weights)
    squares = float((values - total / count) ** 2 @ weights)
    return total, (squares * count / (count - 1)) ** 0.5 if count > 1 else np.nan


def _figures(values: Floats, efficiency: float) -> list[Floats]:
    """Return LOO's elpd, Pareto k, lppd and the variance of (cells, draws) log likelihoods."""
    log_weights, k = smooth(-values, efficiency)
    with np.errstate(invalid="ignore", over="ignore"):
        lppd = log_sum_exp(values) - np.log(values.shape[1])
        return [log_sum_exp(log_weights + values), k, lppd, values.var(axis=1, ddof=1)]
