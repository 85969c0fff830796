"""One model's marginal likelihood given its g's, for any design."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from posterity.arrays import Floats, Ints
from posterity.gprior.columns import Term
from posterity.gprior.products import INTERCEPT, RESPONSE, Elimination, Products

JITTER = 2e-14
"""Diagonals grow by this share, so that rounding cannot make a matrix indefinite at a huge g."""
LOG_G_LIMIT = 80.0
_VALUES_AT_ONCE = 2**18


class Likelihood:
    """The likelihood of log g, with the coefficients, intercept and variance integrated out.

    The blocks are eliminated by a Schur complement. What remains is dense, with its columns in
    the order: other random terms, intercept, `fixed`, response. Columns with a covariate are
    whitened, so that they too have a spherical prior. With `flat`, the fixed terms have flat
    priors and no g, which gives the restricted likelihood of classical statistics.
    """

    def __init__(self, products: Products, fixed: Sequence[Term], flat: bool = False) -> None:
        self.products = products
        crossed = [term for term in products.dense_columns if term.groups]
        self.columns: Ints = np.concatenate(
            [products.columns(crossed), [INTERCEPT], products.columns(fixed), [RESPONSE]]
        )
        """Positions among the products' dense columns."""
        covariates = [term for term in fixed if term.has_covariate]
        sharing = [[term] for term in [*products.block_columns, *crossed]]
        if not flat:
            sharing += [[term] for term in fixed if not term.has_covariate]
            sharing += [covariates] if covariates else []
        self.owners = [terms[0] for terms in sharing]
        """For each g, the first term that it belongs to."""
        self.df = products.n - 1 - (len(products.columns(fixed)) if flat else 0)
        self.whitening = self._whitening(covariates)
        """Turns coefficients of the whitened columns into those of the original ones."""

        self._has_g = np.zeros((len(sharing), len(self.columns)))
        for row, terms in list(enumerate(sharing))[len(products.block_columns) :]:
            self._has_g[row] = np.isin(self.columns, products.columns(terms))
        elimination = products.elimination
        self._outside = self._restricted(elimination.outside)
        self._outside += JITTER * np.diag(np.diag(self._restricted(products.dense)))
        roots = [elimination.roots[:, :, columns] for columns in products.block_columns.values()]
        self._outer = np.array([root @ root.mT for root in roots])
        self._pattern_sizes = np.bincount(elimination.pattern_of)
        self._inside, self._pattern_of = self._compressed(elimination)
        values = max(self._outside.size, self._inside.size, self._outer.size)
        self.batch = max(1, _VALUES_AT_ONCE // values)
        """How many points `factorise` should be given at a time."""

    def __call__(self, log_g: Floats) -> Floats:
        """Return the log Bayes factors against the intercept at (points, g's) values of log g."""
        batches = np.split(log_g, range(self.batch, len(log_g), self.batch))
        return np.concatenate([self._evaluate(batch) for batch in batches])

    def factorise(self, log_g: Floats) -> tuple[Floats, Floats]:
        """Return the Cholesky factors of the dense precisions, and the blocks' log determinants.

        A factor's last row holds the response: its last entry squared is the residual Q.
        """
        g = np.exp(log_g.clip(-LOG_G_LIMIT, LOG_G_LIMIT))
        precision, log_determinant = self._from_blocks(g[:, : len(self._outer)])
        precision += self._outside
        np.einsum("bii->bi", precision)[...] += (1 / g) @ self._has_g
        return np.linalg.cholesky(precision).astype(np.float64, copy=False), log_determinant

    def _evaluate(self, log_g: Floats) -> Floats:
        factor, blocks = self.factorise(log_g)
        log_diagonal = np.log(np.einsum("bii->bi", factor))
        prior = log_g.clip(-LOG_G_LIMIT, LOG_G_LIMIT) @ self._has_g.sum(axis=1)
        volume = (np.log(self.products.n) - blocks - prior) / 2 - log_diagonal[:, :-1].sum(axis=1)
        return np.asarray(volume - self.df * log_diagonal[:, -1])

    def _from_blocks(self, g: Floats) -> tuple[Floats, Floats]:
        """Return the sums over blocks of T' inv(M) T and log|M|, where M = I + R G R', T = Q'X."""
        count, q, p = self._inside.shape
        if not count:
            return np.zeros((len(g), p, p)), np.zeros(len(g))
        covariance = np.tensordot(g, self._outer, axes=1) * (1 + JITTER * np.eye(q)) + np.eye(q)
        factor = np.sqrt(covariance) if q == 1 else np.linalg.cholesky(covariance)
        log_determinant = 2 * np.log(np.einsum("bkii->bki", factor)).sum(axis=2)
        solved = (invert_lower(factor)[:, self._pattern_of] @ self._inside).reshape(len(g), -1, p)
        return solved.mT @ solved, log_determinant @ self._pattern_sizes

    def _whitening(self, covariates: Sequence[Term]) -> Floats:
        columns = self.products.columns(covariates)
        factor = np.linalg.cholesky(self.products.centred[np.ix_(columns, columns)])
        positions = np.flatnonzero(np.isin(self.columns, columns))
        whitening = np.eye(len(self.columns))
        whitening[np.ix_(positions, positions)] = invert_lower(factor).T * np.sqrt(self.products.n)
        return whitening

    def _restricted(self, gram: Floats) -> Floats:
        return self.whitening.T @ gram[np.ix_(self.columns, self.columns)] @ self.whitening

    def _compressed(self, elimination: Elimination) -> tuple[Floats, Ints]:
        """Replace the many blocks of one pattern by a few that have the same sums of products."""
        inside = elimination.inside[:, :, self.columns] @ self.whitening
        _, q, p = inside.shape
        crowded = self._pattern_sizes > q * p
        kept = ~crowded[elimination.pattern_of]
        blocks, patterns = [inside[kept]], [elimination.pattern_of[kept]]
        for pattern in np.flatnonzero(crowded):
            rows = inside[elimination.pattern_of == pattern].reshape(-1, q * p)
            blocks.append(np.reshape(np.linalg.qr(rows, mode="r"), (-1, q, p)))
            patterns.append(np.full(q * p, pattern))
        return np.concatenate(blocks), np.concatenate(patterns)


def rounding_error(n: float, unexplained: float = 1.0) -> float:
    """Bound the error of a log likelihood: rounding perturbs Q, and n / 2 multiplies its log."""
    return JITTER * n / unexplained


def invert_lower(factor: NDArray[np.floating]) -> Floats:
    """Invert a stack of small lower-triangular matrices, faster than LAPACK does one by one."""
    inverse = np.zeros(factor.shape)
    for row in range(factor.shape[-1]):
        pivot = 1 / factor[..., row, row]
        earlier = np.einsum("...j,...jk->...k", factor[..., row, :row], inverse[..., :row, :row])
        inverse[..., row, :row] = -pivot[..., None] * earlier
        inverse[..., row, row] = pivot
    return inverse
