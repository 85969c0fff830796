"""What the blocks of the largest grouping add to the dense precision, given their g's.

For a block's columns Z = Q R, let M = I + R G R' and T = Q'X. Each class here maps (points, terms)
values of g to the sums over blocks of T' inv(M) T and of log|M|.
"""

import numpy as np
from numpy.typing import NDArray

from posterity.arrays import Floats, Ints
from posterity.gprior.products import RANK_TOLERANCE, Products

JITTER = 2e-14
"""Diagonals grow by this share, so that rounding cannot make a matrix indefinite at a huge g."""
_MOST_TABULATED = 2**23


class GeneralBlocks:
    """Any blocks. M is factorised once for each pattern."""

    def __init__(self, products: Products, transform: Floats) -> None:
        elimination = products.elimination
        roots = [elimination.roots[:, :, columns] for columns in products.block_columns.values()]
        self._outer = np.array([root @ root.mT for root in roots])
        self._pattern_sizes = np.bincount(elimination.pattern_of)
        self._inside, self._pattern_of = _compressed(
            elimination.inside @ transform, elimination.pattern_of
        )
        self.values_per_point = max(self._inside.size, self._outer.size)

    def __call__(self, g: Floats) -> tuple[Floats, Floats]:
        _, q, p = self._inside.shape
        covariance = np.tensordot(g, self._outer, axes=1) * (1 + JITTER * np.eye(q)) + np.eye(q)
        factor = np.linalg.cholesky(covariance)
        log_determinant = 2 * np.log(np.einsum("bkii->bki", factor)).sum(axis=2)
        solved = (invert_lower(factor)[:, self._pattern_of] @ self._inside).reshape(len(g), -1, p)
        return solved.mT @ solved, log_determinant @ self._pattern_sizes


class DiagonalBlocks:
    """Blocks with orthogonal columns. Columns of one term and one length are summed beforehand."""

    def __init__(self, inside: Floats, squares: Floats, term_of: Ints, kind_of: Ints) -> None:
        _, first, self._counts = np.unique(kind_of, return_index=True, return_counts=True)
        self._squares, self._term_of = squares[first], term_of[first]
        self._sums = np.empty((len(first), inside.shape[1], inside.shape[1]))
        for kind, sums in enumerate(self._sums):
            rows = inside[kind_of == kind]
            sums[...] = rows.T @ rows
        self.values_per_point = len(first)

    def __call__(self, g: Floats) -> tuple[Floats, Floats]:
        diagonal = 1 + self._squares * g[:, self._term_of]
        return np.tensordot(1 / diagonal, self._sums, axes=1), np.log(diagonal) @ self._counts


def eliminated_blocks(products: Products, transform: Floats) -> GeneralBlocks | DiagonalBlocks:
    """Return the quickest form of the blocks, for the dense columns times `transform`."""
    squares = np.einsum("bii->bi", products.blocks)
    off_diagonal = products.blocks * (1 - np.eye(squares.shape[1]))
    if np.abs(off_diagonal).max(initial=0) > RANK_TOLERANCE:
        return GeneralBlocks(products, transform)
    used = squares > RANK_TOLERANCE
    squares, term_of = squares[used], products.block_term_of[used.nonzero()[1]]
    kinds, kind_of = np.unique(term_of + 1j * squares.round(9), return_inverse=True)
    if len(kinds) * transform.shape[1] ** 2 > _MOST_TABULATED:
        return GeneralBlocks(products, transform)
    inside = products.mixed[used] @ transform / np.sqrt(squares)[:, None]
    return DiagonalBlocks(inside, squares, term_of, kind_of)


def invert_lower(factor: NDArray[np.floating]) -> Floats:
    """Invert a stack of small lower-triangular matrices, faster than LAPACK does one by one."""
    inverse = np.zeros(factor.shape)
    for row in range(factor.shape[-1]):
        pivot = 1 / factor[..., row, row]
        earlier = np.einsum("...j,...jk->...k", factor[..., row, :row], inverse[..., :row, :row])
        inverse[..., row, :row] = -pivot[..., None] * earlier
        inverse[..., row, row] = pivot
    return inverse


def _compressed(inside: Floats, pattern_of: Ints) -> tuple[Floats, Ints]:
    """Replace the many blocks of one pattern by a few that have the same sums of products."""
    _, q, p = inside.shape
    crowded = np.bincount(pattern_of) > q * p
    kept = ~crowded[pattern_of]
    blocks, patterns = [inside[kept]], [pattern_of[kept]]
    for pattern in np.flatnonzero(crowded):
        rows = inside[pattern_of == pattern].reshape(-1, q * p)
        blocks.append(np.reshape(np.linalg.qr(rows, mode="r"), (-1, q, p)))
        patterns.append(np.full(q * p, pattern))
    return np.concatenate(blocks), np.concatenate(patterns)
