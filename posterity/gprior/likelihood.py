"""One model's marginal likelihood given its g's, for any design."""

from collections.abc import Sequence

import numpy as np

from posterity.arrays import Floats, Ints
from posterity.gprior.blocks import JITTER, eliminated_blocks, invert_lower
from posterity.gprior.columns import Term
from posterity.gprior.products import INTERCEPT, RESPONSE, Products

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
        transform = np.zeros((len(products.dense), len(self.columns)))
        transform[self.columns] = self.whitening
        self._outside = transform.T @ products.elimination.outside @ transform
        self._outside += JITTER * np.diag((transform * (products.dense @ transform)).sum(axis=0))
        self._blocks = eliminated_blocks(products, transform)
        values = max(self._outside.size, self._blocks.values_per_point)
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
        precision, log_determinant = self._blocks(g[:, : len(self.products.block_columns)])
        precision += self._outside
        np.einsum("bii->bi", precision)[...] += (1 / g) @ self._has_g
        return np.linalg.cholesky(precision).astype(np.float64, copy=False), log_determinant

    def _evaluate(self, log_g: Floats) -> Floats:
        factor, blocks = self.factorise(log_g)
        log_diagonal = np.log(np.einsum("bii->bi", factor))
        prior = log_g.clip(-LOG_G_LIMIT, LOG_G_LIMIT) @ self._has_g.sum(axis=1)
        volume = (np.log(self.products.n) - blocks - prior) / 2 - log_diagonal[:, :-1].sum(axis=1)
        return np.asarray(volume - self.df * log_diagonal[:, -1])

    def _whitening(self, covariates: Sequence[Term]) -> Floats:
        columns = self.products.columns(covariates)
        factor = np.linalg.cholesky(self.products.centred[np.ix_(columns, columns)])
        positions = np.flatnonzero(np.isin(self.columns, columns))
        whitening = np.eye(len(self.columns))
        whitening[np.ix_(positions, positions)] = invert_lower(factor).T * np.sqrt(self.products.n)
        return whitening


def rounding_error(n: float, unexplained: float = 1.0) -> float:
    """Bound the error of a log likelihood: rounding perturbs Q, and n / 2 multiplies its log."""
    return 2 * JITTER * n / unexplained
