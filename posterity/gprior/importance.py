"""Integrating over the g's of any design, by quasi-Monte Carlo importance sampling."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.stats import qmc

from posterity.arrays import Floats
from posterity.gprior.curvature import Batched, curvature, peak
from posterity.gprior.likelihood import LOG_G_LIMIT, Likelihood
from posterity.gprior.prior import Evidence, log_prior, scale_of
from posterity.gprior.quadrature import log_sum
from posterity.gprior.threads import one_thread
from posterity.spec.models import Scales

_REPLICATES = 8
_STANDARD_ERRORS = 3.5  # Student's t for 99%, with one degree of freedom less than the replicates
_FIRST_POINTS, _MOST_POINTS = 2**7, 2**16  # of each replicate
_KEPT_POINTS = 2**10
_FLATTEST = 0.05
_TAIL_WEIGHT = 12.0
# Distances from the mode, in standard deviations, are sinh-spaced.
_KNOTS, _EDGES = np.linspace(-3.6, 3.6, 29), np.linspace(-3.6, 3.6, 1025)
_DISTANCES = 2 * np.sinh(_EDGES)


@dataclass(frozen=True, eq=False)
class Proposal:
    """An approximation to the posterior of log g, which follows its skew and has heavier tails.

    A point is `mode + axes @ z`. Each z is independent, with a density tabulated from the
    posterior's own profile along its axis.
    """

    log_posterior: Batched
    mode: Floats
    axes: Floats
    cumulative: Floats
    """(d, edges)"""
    log_densities: Floats
    """(d, edges - 1)"""

    def weigh(self, uniform: Floats) -> tuple[Floats, Floats]:
        """Turn (points, d) uniform values into points of log g and their log importance weights."""
        z, log_density = np.empty_like(uniform), np.zeros(len(uniform))
        for axis, cumulative in enumerate(self.cumulative):
            z[:, axis] = np.interp(uniform[:, axis], cumulative, _DISTANCES)
            cell = np.searchsorted(cumulative, uniform[:, axis], side="right") - 1
            log_density += self.log_densities[axis, cell]
        log_g = self.mode + z @ self.axes.T
        return log_g, self.log_posterior(log_g) - log_density + np.linalg.slogdet(self.axes)[1]


@one_thread()
def fit_proposal(likelihood: Likelihood, scales: Scales) -> Proposal:
    """Find the mode of the posterior of log g, and tabulate its profile along each axis."""
    radii = np.array([scale_of(term, scales) for term in likelihood.owners])

    def log_posterior(log_g: Floats) -> Floats:
        return likelihood(log_g) + log_prior(log_g.clip(-LOG_G_LIMIT), radii).sum(axis=1)

    # A narrow prior can have a mode of its own, far below the data's: come down from above.
    start = np.log(np.maximum(radii**2, 0.25))
    mode = peak(log_posterior, start, (-LOG_G_LIMIT, LOG_G_LIMIT), tolerance=0.02)
    axes = _axes(curvature(log_posterior, mode))
    knots = mode + 2 * np.sinh(_KNOTS)[:, None, None] * axes.T
    profiles = log_posterior(knots.reshape(-1, len(mode))).reshape(len(_KNOTS), -1)
    # This turns a normal profile into a Student t, and an exponential tail into a polynomial one.
    tempered = -_TAIL_WEIGHT * np.log1p((profiles.max(axis=0) - profiles) / _TAIL_WEIGHT)
    log_densities = PchipInterpolator(_KNOTS, tempered)((_EDGES[1:] + _EDGES[:-1]) / 2).T
    masses = np.exp(log_densities) * np.diff(_DISTANCES)
    cumulative = np.pad(masses.cumsum(axis=1), ((0, 0), (1, 0)))
    totals = cumulative[:, -1:]
    return Proposal(log_posterior, mode, axes, cumulative / totals, log_densities - np.log(totals))


@one_thread()
def sampled_evidence(proposal: Proposal, target: float) -> Evidence:
    """Return the Bayes factor against the intercept, doubling the points until `target` is met.

    The error is the half-width of a 99% interval, from independently scrambled replicates.
    """
    log_sums, done, count = np.full(_REPLICATES, -np.inf), 0, _FIRST_POINTS
    while True:
        _, log_weights = proposal.weigh(_sobol(len(proposal.mode), done, count))
        log_sums = np.logaddexp(log_sums, log_sum(log_weights.reshape(_REPLICATES, -1)))
        done = count = done + count
        pooled = log_sum(log_sums) - np.log(_REPLICATES)
        error = _STANDARD_ERRORS * np.exp(log_sums - pooled).std(ddof=1) / np.sqrt(_REPLICATES)
        if error <= target or done >= _MOST_POINTS:
            return Evidence(float(pooled - np.log(done)), float(error))


def _axes(precision: Floats) -> Floats:
    """Return a triangular root of the covariance, whose first axes move the best-known g's.

    Those g's are correlated through the residual variance, and carry the skewed ones with them.
    """
    values, vectors = np.linalg.eigh(precision)
    covariance = vectors / np.maximum(values, _FLATTEST) @ vectors.T
    order = np.argsort(-np.diag(precision))
    return np.asarray(np.linalg.cholesky(covariance[np.ix_(order, order)])[np.argsort(order)])


def _sobol(dimensions: int, skipped: int, count: int) -> Floats:
    """Return the next points of each replicate in turn. They depend on no user's seed."""
    if skipped + count <= _KEPT_POINTS:
        return _kept_sobol(dimensions)[:, skipped : skipped + count].reshape(-1, dimensions)
    return _replicates(dimensions, skipped + count)[:, skipped:].reshape(-1, dimensions)


@lru_cache(maxsize=16)
def _kept_sobol(dimensions: int) -> Floats:
    return _replicates(dimensions, _KEPT_POINTS)


def _replicates(dimensions: int, count: int) -> Floats:
    return np.array([qmc.Sobol(dimensions, rng=seed).random(count) for seed in range(_REPLICATES)])
