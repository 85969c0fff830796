import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from posterity.posterior.likelihood import scan, total_and_error
from posterity.posterior.psis import smooth

Y = np.append(np.random.default_rng(1).normal(size=29), 6)


def log_likelihood(draws=4000):
    """A normal mean with a flat prior and known SD 1."""
    means = np.random.default_rng(0).normal(Y.mean(), len(Y) ** -0.5, size=(draws, 1))
    return stats.norm.logpdf(Y, means)


def scanned(values, efficiency=1.0):
    return scan([(slice(None), values)], np.ones(values.shape[1], dtype=int), efficiency)


@pytest.mark.parametrize(("draws", "efficiency"), [(4000, 1.0), (2000, 0.3), (100, 1.0)])
def test_loo_agrees_with_arviz_from_light_tails_to_heavy(draws, efficiency):
    values = -(np.random.default_rng(2).normal(size=(draws, 30)) ** 2) * np.geomspace(1e-3, 3, 30)
    elpd, k, p = array_stats.loo(values.T[:, None, :], r_eff=efficiency)
    found = scanned(values, efficiency)
    assert found.elpd_loo == pytest.approx(elpd)
    assert found.pareto_k == pytest.approx(k)
    assert found.lppd - found.elpd_loo == pytest.approx(p)


def test_loo_and_waic_match_the_closed_form():
    n = len(Y)
    exact = stats.norm.logpdf(Y, (Y.sum() - Y) / (n - 1), np.sqrt(1 + 1 / (n - 1)))
    found = scanned(log_likelihood(40_000))
    assert found.elpd_loo == pytest.approx(exact, abs=0.03)
    assert found.variance == pytest.approx((Y - Y.mean()) ** 2 / n + 0.5 / n**2, rel=0.05)


def test_smoothed_weights_agree_with_arviz():
    values = log_likelihood().T
    weights, k = smooth(-values)
    their_weights, their_k = array_stats.psislw(values)
    np.testing.assert_allclose(weights, their_weights)
    np.testing.assert_allclose(k, their_k)


def test_weighted_cells_in_chunks_equal_repeated_rows():
    values, weights = log_likelihood(), np.arange(1, len(Y) + 1)
    cells = scan([(part, values[:, part]) for part in (slice(0, 7), slice(7, 30))], weights, 1.0)
    rows = scanned(np.repeat(values, weights, axis=1))
    expected = rows.elpd_loo.sum(), np.sqrt(weights.sum() * rows.elpd_loo.var(ddof=1))
    assert total_and_error(cells.elpd_loo, weights) == pytest.approx(expected)
    np.testing.assert_allclose(cells.log_likelihood, rows.log_likelihood)


def test_a_constant_log_likelihood_is_its_own_elpd():
    found = scanned(np.full((1000, 2), [-1.5, 0.0]))
    assert found.elpd_loo == pytest.approx([-1.5, 0])
    assert list(found.pareto_k) == [0, 0]


def test_a_hopeless_tail_is_flagged_and_still_finite():
    values = -(np.random.default_rng(0).normal(size=(1000, 1)) ** 2) * 1e4
    found = scanned(values)
    assert found.pareto_k[0] > 1
    assert np.isfinite(found.elpd_loo[0])
