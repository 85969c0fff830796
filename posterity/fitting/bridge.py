"""Bridge sampling: the integral of a density, from its draws and a proposal that overlaps them.

See Meng and Wong (1996), Statistica Sinica 6, 831-860, and for the error Fruehwirth-Schnatter
(2004), doi:10.1111/j.1368-423X.2004.00125.x.
"""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special, stats

from posterity.arrays import Floats
from posterity.fitting.evidence import Estimate
from posterity.posterior.diagnostics import effective_size

_DRAWS_PER_COVARIANCE_COLUMN = 30
_LARGEST_BELIEVABLE_ERROR = 0.4  # with less overlap, the error's own estimate fails


def log_integral(
    points: Floats,
    log_densities: Floats,
    log_density: Callable[[Floats], Floats],
    leading: int,
    rng: np.random.Generator,
) -> Estimate:
    """Integrate from (chains, draws, size) `points` and their (chains, draws) `log_densities`.

    The first half of each chain shapes the proposal, and the second half meets it. Only the
    `leading` coordinates are sure to get a full covariance.
    """
    chains, draws, size = points.shape
    shaping, meeting = points[:, : draws // 2], points[:, draws // 2 :]
    proposal = _Proposal(shaping.reshape(-1, size), leading)
    at_draws = log_densities[:, draws // 2 :].ravel() - proposal.log_density(
        meeting.reshape(-1, size)
    )
    proposed = proposal.draw(len(at_draws), rng)
    at_proposed = np.nan_to_num(
        log_density(proposed), nan=-np.inf, neginf=-np.inf
    ) - proposal.log_density(proposed)

    def imbalance(value: float) -> float:
        from_proposed = special.logsumexp(special.log_expit(at_proposed - value))
        return float(from_proposed - special.logsumexp(special.log_expit(value - at_draws)))

    finite = np.concatenate([at_draws, at_proposed[np.isfinite(at_proposed)]])
    value = optimize.brentq(imbalance, finite.min() - 50, finite.max() + 50)
    first, second = special.expit(at_proposed - value), special.expit(value - at_draws)
    independent = effective_size(second.reshape(1, chains, -1))[0]
    error = np.sqrt(
        stats.variation(first) ** 2 / len(first) + stats.variation(second) ** 2 / independent
    )
    return Estimate(value, float(error) if error < _LARGEST_BELIEVABLE_ERROR else np.inf)


class _Proposal:
    """A normal, after a Yeo-Johnson transform that takes the skew out of each coordinate."""

    def __init__(self, points: Floats, leading: int) -> None:
        count, size = points.shape
        self.centre, self.scale = points.mean(axis=0), points.std(axis=0)
        self.power = np.clip(1 - 0.4 * stats.skew(points), 0.2, 1.8)
        straight, _ = self._straighten(points)
        self.mean = straight.mean(axis=0)
        deviations = straight - self.mean
        self.dense = size if size * _DRAWS_PER_COVARIANCE_COLUMN <= count else leading
        basis, _ = np.linalg.qr(deviations[:, : self.dense])
        self.loadings = basis.T @ deviations / np.sqrt(count)
        self.rest = (deviations - basis @ (basis.T @ deviations))[:, self.dense :].std(axis=0)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        standard = rng.standard_normal((count, len(self.mean)))
        straight = self.mean + standard[:, : self.dense] @ self.loadings
        straight[:, self.dense :] += standard[:, self.dense :] * self.rest
        power = np.where(straight >= 0, self.power, 2 - self.power)
        points: Floats = np.sign(straight) * special.inv_boxcox1p(np.abs(straight), power)
        return np.asarray(self.centre + self.scale * points)

    def log_density(self, points: Floats) -> Floats:
        straight, log_slope = self._straighten(points)
        deviations, square = straight - self.mean, self.loadings[:, : self.dense]
        dense = np.linalg.solve(square.T, deviations[:, : self.dense].T).T
        rest = (deviations - dense @ self.loadings)[:, self.dense :] / self.rest
        log_volume = np.linalg.slogdet(square)[1] + np.log(self.rest).sum()
        density: Floats = (
            stats.norm.logpdf(np.hstack([dense, rest])).sum(axis=1) - log_volume + log_slope
        )
        return density

    def _straighten(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the transformed points, and the log Jacobian at each."""
        standard = (points - self.centre) / self.scale
        power = np.where(standard >= 0, self.power, 2 - self.power)
        log_slopes = (power - 1) * np.log1p(np.abs(standard)) - np.log(self.scale)
        return np.sign(standard) * special.boxcox1p(np.abs(standard), power), log_slopes.sum(axis=1)
