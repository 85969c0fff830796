from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from posterity.fitting.record import Posterior
from posterity.fitting.sampling import sample_posterior
from posterity.spec.settings import SamplingSpec
from tests.support.models import assert_same_posterior, model_of, study

pytestmark = pytest.mark.slow

DATA = study()


def sample(*arguments, sampling=None, seed=1, **keys):
    return sample_posterior(model_of(*arguments, **keys), SamplingSpec(**sampling or {}), seed)


def test_flat_priors_give_the_classical_t_posterior():
    frame = DATA[:15]
    posterior = sample("real ~ x", frame, priors=dict.fromkeys(["Intercept", "b", "sigma"], "flat"))
    line = stats.linregress(frame.x, frame.real)
    # A flat prior on sigma, not on its log, costs one more degree of freedom.
    exact = stats.t(12, line.slope, line.stderr * np.sqrt(13 / 12))
    assert posterior.diagnostics.ok
    assert_same_posterior(posterior.draws["b_x"], exact.rvs(50_000, random_state=1))


def test_a_dirichlet_prior_gives_the_conjugate_posterior():
    counts = np.array([3, 1, 7, 12, 20, 15, 9, 4, 2, 1, 1, 5])
    frame = pd.DataFrame({"y": range(12), "n": counts})
    posterior = sample("y ~ 1", frame, counts="n", family="cumulative(probit)")
    exact = stats.dirichlet(counts + 1 / 5).rvs(50_000, random_state=1).cumsum(axis=1)[:, :-1]
    assert_same_posterior(posterior.draws.values, stats.norm.ppf(exact))


def test_a_seed_gives_the_same_draws_however_chains_are_scheduled():
    def draws(seed):
        return sample(
            ["yes ~ x + (1 | person)", "real ~ x + (1 | item)"],
            DATA,
            family=["bernoulli", "gaussian"],
            seed=seed,
        ).draws

    alone = draws(1)
    with ThreadPoolExecutor(2) as pool:
        crowded, other = pool.map(draws, (1, 2))
    np.testing.assert_array_equal(alone.values, crowded.values)
    assert not np.array_equal(alone["b_yes_x"][:10], other["b_yes_x"][:10])
    assert abs(np.corrcoef(alone["b_yes_x"], alone["b_real_x"])[0, 1]) < 0.1


def test_too_few_draws_are_remedied_and_the_remedy_is_recorded():
    posterior = sample("real ~ x", DATA, sampling={"draws": 100})
    assert posterior.diagnostics.ok
    assert posterior.record.draws > 100
    assert "more in each chain" in posterior.record.remedies[0]


def test_divergences_lead_to_smaller_steps():
    # One iteration of warm-up leaves the step far too long.
    posterior = sample("count ~ x", DATA, family="poisson", sampling={"warmup": 1})
    assert "diverged" in posterior.record.remedies[0]
    assert posterior.diagnostics.ok
    assert posterior.diagnostics.divergences == 0


def test_remedies_are_bounded():
    posterior = sample("real ~ x", DATA, sampling={"draws": 10})
    assert not posterior.diagnostics.ok
    assert posterior.record.draws == 120
    assert any("Bulk ESS" in problem for problem in posterior.diagnostics.problems)


def test_a_posterior_survives_storage():
    posterior = sample("real ~ x + (1 | item)", DATA, sampling={"draws": 10})
    back = Posterior.from_parts(*posterior.to_parts())
    assert (back.record, back.diagnostics) == (posterior.record, posterior.diagnostics)
    np.testing.assert_array_equal(back.convergence.rhat, posterior.convergence.rhat)
    np.testing.assert_array_equal(back.draws.values, posterior.draws.values)


def mean_under_a_distant_prior(rows, prior_mean):
    """Return a fit, and the exact posterior of the mean on a grid, with sigma integrated out."""
    y = 5 + stats.zscore(np.random.default_rng(1).normal(size=rows))
    priors = {"Intercept": f"normal({prior_mean}, 1)", "sigma": "flat"}
    grid = np.linspace(0, 60, 6_001)
    log_density = stats.norm.logpdf(grid, prior_mean) - (rows - 1) / 2 * np.log1p((grid - 5) ** 2)
    exact = np.exp(log_density - log_density.max())
    return sample("y ~ 1", pd.DataFrame({"y": y}), priors=priors), grid, exact / exact.sum()


def test_the_higher_of_two_modes_is_found_when_prior_and_data_conflict():
    posterior, grid, exact = mean_under_a_distant_prior(200, 50)
    assert posterior.diagnostics.ok
    assert posterior.draws["b_Intercept"].mean() == pytest.approx(grid @ exact, abs=0.2)


def test_two_rival_modes_fail_the_diagnostics():
    posterior, grid, exact = mean_under_a_distant_prior(200, 42.57)
    assert 0.02 < exact[grid < 15].sum() < 0.98
    assert not posterior.diagnostics.ok


def test_laplace_is_close_for_a_large_sample_and_says_so():
    frame = study(2_000)
    approximate = sample("rating ~ x + arm", frame, family="cumulative", method="laplace")
    assert approximate.record.method == "laplace"
    assert approximate.record.pareto_k < 0.7
    assert approximate.diagnostics.ok
    exact = sample("rating ~ x + arm", frame, family="cumulative")
    assert_same_posterior(approximate.draws.values, exact.draws.values)


def test_laplace_fails_its_check_for_a_heavy_tailed_posterior():
    poor = sample("real ~ x + exposure + dose", DATA[:6], method="laplace")
    assert not poor.diagnostics.ok
    assert "Pareto k" in poor.diagnostics.problems[0]
