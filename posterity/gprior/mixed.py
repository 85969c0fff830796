"""F tests in the classical mixed model, for designs without exact error strata."""

from collections.abc import Sequence

import numpy as np

from posterity.arrays import Floats
from posterity.gprior.blocks import invert_lower
from posterity.gprior.columns import Term
from posterity.gprior.curvature import curvature, peak, slopes
from posterity.gprior.likelihood import LOG_G_LIMIT, Likelihood
from posterity.gprior.products import Products
from posterity.gprior.threads import one_thread

_NEAR_ZERO = 2e-3  # leaves room for a central difference
_FLAT = 1e-4  # less curvature than this marks a variance of zero, or one that is not identified


@one_thread()
def satterthwaite_tests(
    products: Products, terms: Sequence[Term]
) -> dict[Term, tuple[float, float]]:
    """Return each term's Wald F and its denominator's degrees of freedom.

    The g's are now variance ratios, estimated by REML. See Kuznetsova et al. (2017),
    doi:10.18637/jss.v082.i13.
    """
    likelihood = Likelihood(products, terms, flat=True)
    if likelihood.df < 1:
        return dict.fromkeys(terms, (np.nan, np.nan))
    best = _restricted_maximum(likelihood)
    values, vectors = np.linalg.eigh(curvature(likelihood, best))
    uncertainty = vectors[:, values > _FLAT] / np.sqrt(values[values > _FLAT])
    fixed = np.flatnonzero(np.isin(likelihood.columns, products.columns(terms)))
    whitening = likelihood.whitening[np.ix_(fixed, fixed)]

    def estimate(log_ratios: Floats) -> tuple[Floats, Floats]:
        """Return the fixed coefficients, and roots of their covariance."""
        factor = likelihood.factorise(log_ratios)[0]
        root = whitening @ invert_lower(factor[:, fixed][:, :, fixed]).mT
        sigma = factor[:, -1:, -1:] / np.sqrt(likelihood.df)
        return np.matvec(root, factor[:, -1, fixed]), sigma * root

    def test(term: Term) -> tuple[float, float]:
        own = np.isin(likelihood.columns[fixed], products.dense_columns[term])
        (coefficients,), (root,) = estimate(best[None])
        contrasts, deviations, _ = np.linalg.svd(root[own], full_matrices=False)
        f = np.square(coefficients[own] @ contrasts / deviations).mean()

        def log_variances(log_ratios: Floats) -> Floats:
            roots = contrasts.T @ estimate(log_ratios)[1][:, own]
            return np.asarray(np.log(np.square(roots).sum(axis=2)))

        from_ratios = np.square(uncertainty.T @ slopes(log_variances, best)[1]).sum(axis=0)
        return float(f), _pooled_df(2 / (2 / likelihood.df + from_ratios))

    return {term: test(term) for term in terms}


def _restricted_maximum(likelihood: Likelihood) -> Floats:
    """Climb on log(1 + n g), since on log g a ratio near zero has no slope to return by."""
    n = likelihood.products.n

    def log_ratios(points: Floats) -> Floats:
        return np.asarray(np.log(np.expm1(points) / n))

    start = np.full(len(likelihood.owners), np.log1p(n))
    low, high = np.full_like(start, _NEAR_ZERO), np.full_like(start, LOG_G_LIMIT)
    found = peak(lambda points: likelihood(log_ratios(points)), start, low, high, 1e-5)
    return log_ratios(found)


def _pooled_df(dfs: Floats) -> float:
    """Return the degrees of freedom of the F whose mean is that of independent squared t's."""
    if dfs.min() <= 2:
        return float(dfs.min())
    mean = (dfs / (dfs - 2)).mean()
    return float(2 * mean / (mean - 1))
