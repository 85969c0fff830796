"""The prior on each g, and the form in which integrals over the g's are reported."""

from dataclasses import dataclass

import numpy as np

from posterity.arrays import Floats
from posterity.gprior.columns import Term
from posterity.spec.models import Scales


@dataclass(frozen=True)
class Evidence:
    """A log Bayes factor, and a bound on the proportional error of the Bayes factor."""

    log_bf: float
    error: float


def scale_of(term: Term, scales: Scales) -> float:
    """Return the r of the term's g."""
    if term.groups:
        return scales.random
    return scales.continuous if term.has_covariate else scales.fixed


def log_prior(log_g: Floats, scale: Floats | float) -> Floats:
    """Return the log density of log g, where g is inv_gamma(1/2, scale^2 / 2)."""
    log_ratio = np.log(np.square(scale) / 2) - log_g
    return np.asarray((log_ratio - np.log(np.pi)) / 2 - np.exp(log_ratio))
