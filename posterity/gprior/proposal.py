"""Densities to sample from, shaped like a posterior of log g but with heavier tails."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from posterity.arrays import Floats
from posterity.gprior.curvature import Batched, curvature
from posterity.gprior.quadrature import log_sum

_FLATTEST = 0.1
_TAIL_WEIGHT = 20.0
_NEW_SHARE, _EVEN_SHARE = 0.15, 0.15
# Distances from the centre, in standard deviations, are sinh-spaced.
_KNOTS, _EDGES = np.linspace(-3.6, 3.6, 29), np.linspace(-3.6, 3.6, 1025)
_DISTANCES = 2 * np.sinh(_EDGES)


@dataclass(frozen=True, eq=False)
class Patch:
    """The density of `centre + axes @ z`, where each z follows the profile along its axis."""

    centre: Floats
    axes: Floats
    cumulative: Floats
    """(d, edges)"""
    log_densities: Floats
    """(d, edges + 1): between the edges, and beyond each end."""

    @classmethod
    def around(cls, centre: Floats, log_posterior: Batched) -> "Patch":
        axes = _axes(curvature(log_posterior, centre))
        knots = centre + 2 * np.sinh(_KNOTS)[:, None, None] * axes.T
        profiles = log_posterior(knots.reshape(-1, len(centre))).reshape(len(_KNOTS), -1)
        # This makes a normal profile Student's t, and an exponential tail a polynomial one.
        tempered = -_TAIL_WEIGHT * np.log1p((profiles.max(axis=0) - profiles) / _TAIL_WEIGHT)
        heights = PchipInterpolator(_KNOTS, tempered)((_EDGES[1:] + _EDGES[:-1]) / 2).T
        cumulative = np.zeros((len(centre), len(_EDGES)))
        cumulative[:, 1:] = (np.exp(heights) * np.diff(_DISTANCES)).cumsum(axis=1)
        log_densities = np.full((len(centre), len(_EDGES) + 1), -np.inf)
        log_densities[:, 1:-1] = heights - np.log(cumulative[:, -1:])
        return cls(centre, axes, cumulative / cumulative[:, -1:], log_densities)

    def points(self, uniform: Floats) -> Floats:
        z = [np.interp(u, at, _DISTANCES) for u, at in zip(uniform.T, self.cumulative, strict=True)]
        return np.asarray(self.centre + (self.axes @ z).T)

    def log_density(self, points: Floats) -> Floats:
        z = np.linalg.inv(self.axes) @ (points - self.centre).T
        cells = np.floor((np.arcsinh(z / 2) - _EDGES[0]) / (_EDGES[1] - _EDGES[0])) + 1
        along = np.take_along_axis(self.log_densities, cells.clip(0, len(_EDGES)).astype(int), 1)
        return np.asarray(along.sum(axis=0) - np.linalg.slogdet(self.axes)[1])


@dataclass(frozen=True, eq=False)
class Proposal:
    """A mixture of patches. One is enough, unless the posterior is bent or has several modes."""

    log_posterior: Batched
    patches: tuple[Patch, ...]
    shares: Floats

    @property
    def dimensions(self) -> int:
        """How many uniform values make a point: one picks the patch."""
        return 1 + len(self.patches[0].centre)

    def points(self, uniform: Floats) -> Floats:
        """Turn rows of uniform values into points of log g."""
        chosen = np.searchsorted(self.shares.cumsum()[:-1], uniform[:, 0])
        points = np.empty_like(uniform[:, 1:])
        for position, patch in enumerate(self.patches):
            points[chosen == position] = patch.points(uniform[chosen == position, 1:])
        return points

    def log_weights(self, points: Floats) -> Floats:
        log_density: Floats = np.logaddexp.reduce(self._by_patch(points))
        return self.log_posterior(points) - log_density

    def with_patch(self, centre: Floats) -> "Proposal":
        patches = (*self.patches, Patch.around(centre, self.log_posterior))
        shares = np.append(self.shares * (1 - _NEW_SHARE), _NEW_SHARE)
        return Proposal(self.log_posterior, patches, shares)

    def rebalanced(self, points: Floats, log_weights: Floats) -> "Proposal":
        """Give each patch about the share of the posterior that it covers in a weighted sample."""
        by_patch = self._by_patch(points)
        covered = np.exp(
            by_patch - np.logaddexp.reduce(by_patch) + log_weights - log_sum(log_weights)
        )
        shares = covered.sum(axis=1) * (1 - _EVEN_SHARE) + _EVEN_SHARE / len(self.patches)
        return Proposal(self.log_posterior, self.patches, shares)

    def _by_patch(self, points: Floats) -> Floats:
        densities = [patch.log_density(points) for patch in self.patches]
        return np.asarray(np.log(self.shares)[:, None] + densities)


def _axes(precision: Floats) -> Floats:
    """Return a triangular root of the covariance, whose first axes move the best-known g's.

    Those g's are correlated through the residual variance, and carry the skewed ones with them.
    """
    values, vectors = np.linalg.eigh(precision)
    covariance = vectors / np.maximum(np.abs(values), _FLATTEST) @ vectors.T
    order = np.argsort(-np.diag(precision))
    return np.asarray(np.linalg.cholesky(covariance[np.ix_(order, order)])[np.argsort(order)])
