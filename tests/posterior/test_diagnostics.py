import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from posterity.posterior.diagnostics import Convergence, convergence, diagnose


def chains_of(correlations, chains, draws, seed=0):
    noise = np.random.default_rng(seed).normal(size=(len(correlations), chains, draws))
    series = [lfilter([1], [1, -rho], e) for rho, e in zip(correlations, noise, strict=True)]
    return np.stack(series, axis=2)


def figures(rhat=1.0, bulk=2000.0, tail=2000.0):
    return Convergence(*np.array([[1, rhat], [3000, bulk], [3000, tail], [0.01, 0.01]]))


@pytest.mark.parametrize(("chains", "draws"), [(4, 500), (2, 333), (4, 9), (3, 4)])
def test_agrees_with_arviz(chains, draws):
    values = chains_of([0, 0.5, 0.99, -0.7, 0.3, 0.3, 0.3] * 3, chains, draws)
    values[:, :, 4] = values[:, :, 4].round()
    values[0, :, 5] += 2
    values[0, :, 6] *= 4
    found, theirs = convergence(values), values.transpose(2, 0, 1)
    assert found.rhat == pytest.approx(array_stats.rhat(theirs))
    assert found.ess_bulk == pytest.approx(array_stats.ess(theirs))
    assert found.ess_tail == pytest.approx(
        array_stats.ess(theirs, method="tail", prob=(0.05, 0.95))
    )
    assert found.mcse == pytest.approx(array_stats.mcse(theirs))


def test_scale_does_not_matter():
    values = chains_of([0.5], 4, 500)
    assert convergence(values * 1e-20).mcse * 1e20 == pytest.approx(convergence(values).mcse)


@pytest.mark.parametrize(
    ("given", "divergences", "min_ess", "problem"),
    [
        (figures(rhat=1.011), 0, 1000, "R-hat reaches 1.011"),
        (figures(bulk=999.9), 0, 1000, "Bulk ESS falls to 999"),
        (figures(bulk=999), 0, 10, "below 1,000"),
        (figures(), 0, 2500, "below 2,500 (`b`)"),
        (figures(tail=399), 0, 1000, "Tail ESS"),
        (figures(), 11, 1000, "11 of 4,000 transitions diverged"),
    ],
)
def test_each_failure_is_named(given, divergences, min_ess, problem):
    verdict = diagnose(given, divergences, 4000, min_ess, ["a", "b"])
    assert not verdict.ok
    assert [problem in text for text in verdict.problems] == [True]


def test_the_bars_themselves_pass():
    assert diagnose(figures(1.01, 1000, 400), 10, 4000, 1000).ok


def test_a_constant_parameter_passes_but_a_stuck_fit_fails():
    values = chains_of([0, 0], 4, 1000)
    values[:, :, 1] = 1
    assert diagnose(convergence(values), 0, 4000, 1000).ok
    stuck = diagnose(convergence(np.ones((4, 1000, 2))), 0, 4000, 1000)
    assert not stuck.ok
    assert stuck.max_rhat is None


def test_draws_that_are_not_finite_fail():
    values = chains_of([0, 0], 4, 1000)
    values[0, 0, 1] = np.nan
    assert "`b`" in diagnose(convergence(values), 0, 4000, 1000, ["a", "b"]).problems[0]
