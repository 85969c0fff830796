"""Links for probabilities, as distribution functions that are accurate far into both tails."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from posterity.arrays import Floats

_Function = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Link:
    """A distribution function F, with log F, log(1 - F) and its inverse."""

    cdf: _Function
    log_below: _Function
    log_above: _Function
    quantile: _Function

    def log_between(self, low: Floats, high: Floats) -> Floats:
        """Return log(F(high) - F(low)). Either end may be infinite."""
        probability = self.cdf(high) - self.cdf(low)
        with np.errstate(divide="ignore", invalid="ignore"):
            result: Floats = np.log(probability)
            # Subtraction leaves a small probability few digits: redo those on the log scale.
            small = probability < 1e-6
            low, high = low[small], high[small]
            upper = low + high > 0
            outer = np.where(upper, self.log_above(low), self.log_below(high))
            inner = np.where(upper, self.log_above(high), self.log_below(low))
            result[small] = np.where(
                inner < outer, outer + np.log(-np.expm1(inner - outer)), -np.inf
            )
        return result


def log1p_exp(x: Floats) -> Floats:
    """Return log(1 + exp(x)), at several times the speed of `np.logaddexp`."""
    result: Floats = np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
    return result


def _logistic(x: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-x)))


def _hazard(x: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(x)


def _cloglog_log_below(x: Floats) -> Floats:
    return np.where(x < -30, x, np.log(-np.expm1(-_hazard(np.maximum(x, -30)))))


LINKS = {
    "logit": Link(
        cdf=_logistic,
        log_below=lambda x: -log1p_exp(-x),
        log_above=lambda x: -log1p_exp(x),
        quantile=lambda p: scipy.special.logit(p),
    ),
    "probit": Link(
        cdf=lambda x: scipy.special.ndtr(x),
        log_below=lambda x: scipy.special.log_ndtr(x),
        log_above=lambda x: scipy.special.log_ndtr(-x),
        quantile=lambda p: scipy.special.ndtri(p),
    ),
    "cloglog": Link(
        cdf=lambda x: -np.expm1(-_hazard(x)),
        log_below=_cloglog_log_below,
        log_above=lambda x: -_hazard(x),
        quantile=lambda p: np.log(-np.log1p(-p)),
    ),
}
