"""The space that the sampler moves in: an affine image of the unconstrained parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import null_space

from posterity.arrays import Floats, Ints
from posterity.stan.encoding import StanData, by_level, sparse_matrix


@dataclass(frozen=True, eq=False)
class Conditioning:
    """A quadratic in each level's effects, from which a sampled term's effects are measured.

    Where the model has one sigma, this is the quadratic at a sigma of 1.
    """

    grams: Floats  # (levels, size, size)
    scores: Floats  # (effects,), where the smaller terms' effects are 0
    coupling: sparse.csr_array  # (effects, the smaller terms' effects): how those lower the scores


@dataclass(frozen=True, eq=False)
class Space:
    """A point has a few leading coordinates, which move every parameter, and then trailing ones.

    Each trailing coordinate moves one group effect or one of many thresholds, so the map stays
    cheap however many there are. Any space gives the same posterior; a good one makes it round.
    """

    centre: Floats
    loadings: Floats
    trailing_at: Ints
    trailing_scales: Floats
    conditioning: tuple[Conditioning, ...]
    log_sd_resolution: Floats  # see relative_log_sd_jacobian, in functions/groups.stan
    sigma: float = 1.0  # at the centre, where the model has one sigma
    across: Floats | None = None  # in a slice, the move that would raise its weighted sum by 1

    @property
    def n_leading(self) -> int:
        return int(self.loadings.shape[1])

    @property
    def size(self) -> int:
        return self.n_leading + len(self.trailing_at)

    def moves(self, points: Floats) -> Floats:
        """Return how far the (n, size) `points` put the unconstrained parameters from `centre`."""
        moves = points[:, : self.n_leading] @ self.loadings.T
        moves[:, self.trailing_at] += points[:, self.n_leading :] * self.trailing_scales
        return moves

    def centred_on(self, point: Floats) -> "Space":
        return replace(self, centre=self.centre + self.moves(point[None])[0])

    def along(self, directions: Floats) -> "Space":
        """Return the space whose leading coordinates run along the (n, size) `directions`."""
        return replace(self, loadings=self.moves(directions).T)

    def sliced(self, weights: Floats, total: float) -> "Space":
        """Return the part of the space where the first parameters' weighted sum is `total`."""
        slopes = weights @ self.loadings[: len(weights)]
        across = self.loadings @ slopes / (slopes @ slopes)
        centre = self.centre + across * (total - weights @ self.centre[: len(weights)])
        return replace(
            self, centre=centre, loadings=self.loadings @ null_space(slopes[None]), across=across
        )

    def leading_point(self, parameters: Floats) -> Floats:
        """Return the point, with trailing coordinates of 0, that is nearest to `parameters`."""
        own = self._leading_at
        leading = np.linalg.solve(self.loadings[own], (parameters - self.centre)[own])
        return np.pad(leading, (0, len(self.trailing_at)))

    def log_volume(self) -> float:
        """Return the log Jacobian of the map, which the Stan program leaves out."""
        moves = (
            self.loadings if self.across is None else np.column_stack([self.loadings, self.across])
        )
        leading = np.linalg.slogdet(moves[self._leading_at])[1]
        return float(leading + np.log(self.trailing_scales).sum())

    @property
    def _leading_at(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.centre)), self.trailing_at)

    def to_stan(self) -> StanData:
        grams = np.concatenate([[], *(by_level(term.grams) for term in self.conditioning)])
        thresholds = len(self.trailing_at) - sum(term.scores.size for term in self.conditioning)
        return {
            "n_leading": self.n_leading,
            "n_trailing": len(self.trailing_at),
            "centre": self.centre,
            "loadings": self.loadings,
            "trailing_at": self.trailing_at[:thresholds] + 1,
            "trailing_scales": self.trailing_scales[:thresholds],
            "sigma_at_centre": self.sigma,
            "log_sd_resolution": self.log_sd_resolution,
            "n_gram": len(grams),
            "effect_grams": grams,
            "effect_scores": np.concatenate([[], *(term.scores for term in self.conditioning)]),
            **_couplings([term.coupling for term in self.conditioning]),
        }


def _couplings(matrices: Sequence[sparse.csr_array]) -> StanData:
    """Stan's arrays hold things of one size, so pad the matrices with zeros."""
    used = [matrix for matrix in matrices if matrix.nnz]
    rows = max((matrix.shape[0] for matrix in used), default=0)
    entries = max((matrix.nnz for matrix in used), default=0)
    padded = []
    for matrix in used:
        spare = (0, entries - matrix.nnz)
        starts = np.pad(
            matrix.indptr[:-1], (0, rows + 1 - matrix.shape[0]), constant_values=entries
        )
        parts = np.pad(matrix.data, spare), np.pad(matrix.indices, spare), starts
        padded.append(sparse_matrix(sparse.csr_array(parts, shape=(rows, matrix.shape[1]))))
    is_used = np.array([bool(matrix.nnz) for matrix in matrices], dtype=bool)
    return {
        "n_couplings": len(used),
        "n_coupled": rows,
        "n_coupling_entries": entries,
        "couplings": padded,
        "coupling_of_term": is_used.cumsum() * is_used,
    }
