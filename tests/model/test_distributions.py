import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from posterity.model import distributions as d
from posterity.model import ordinal
from posterity.model.families import FAMILIES
from posterity.model.links import LINKS

ETA = np.array([[-1.5, 0.2, 2.0]])
ONE = np.ones((1, 1))
TRIALS = np.array([3.0, 10.0, 4.0])
SCIPY_LINKS = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}

CASES = {
    "gaussian": (lambda eta: d.Gaussian(eta, 2 * ONE), stats.norm(ETA, 2), [-40, 0, 3]),
    "student": (lambda eta: d.Student(eta, 2 * ONE, 5 * ONE), stats.t(5, ETA, 2), [-4e3, 0, 3]),
    "lognormal": (
        lambda eta: d.Lognormal(eta, ONE / 2),
        stats.lognorm(0.5, 0, np.exp(ETA)),
        [1e-9, 1, 80],
    ),
    "shifted": (
        lambda eta: d.Lognormal(eta, ONE / 2, ONE),
        stats.lognorm(0.5, 1, np.exp(ETA)),
        [1.001, 2, 80],
    ),
    "poisson": (d.Poisson, stats.poisson(np.exp(ETA)), [0, 400, 7]),
    "negbinomial": (
        lambda eta: d.NegativeBinomial(eta, 3 * ONE),
        stats.nbinom(3, 3 / (3 + np.exp(ETA))),
        [0, 400, 7],
    ),
    **{
        f"bernoulli-{name}": (
            lambda eta, n=name: d.Bernoulli(eta, LINKS[n]),
            stats.bernoulli(f.cdf(ETA)),
            [1, 0, 0],
        )
        for name, f in SCIPY_LINKS.items()
    },
    **{
        f"binomial-{name}": (
            lambda eta, n=name: d.Binomial(eta, LINKS[n], TRIALS),
            stats.binom(TRIALS.astype(int), f.cdf(ETA)),
            [3, 4, 0],
        )
        for name, f in SCIPY_LINKS.items()
    },
}


@pytest.mark.parametrize("case", CASES)
def test_density_mean_and_draws_are_scipys(case):
    make, truth, y = CASES[case]
    log_density = truth.logpdf(y) if hasattr(truth.dist, "pdf") else truth.logpmf(y)
    np.testing.assert_allclose(make(ETA).log_density(np.array(y, float)), log_density, rtol=1e-10)
    np.testing.assert_allclose(make(ETA).mean(), truth.mean(), rtol=1e-10)
    drawn = make(ETA.repeat(20_000, axis=0)).draw(np.random.default_rng(1))
    for share in (0.1, 0.5, 0.9):
        cut = truth.ppf(share)
        np.testing.assert_allclose((drawn <= cut).mean(axis=0), truth.cdf(cut)[0], atol=0.015)


@pytest.mark.parametrize("name", LINKS)
def test_links_keep_their_digits_far_into_the_tails(name):
    x, truth = np.array([-300.0, -35, -5, 0.3, 5, 35, 300]), SCIPY_LINKS[name]
    np.testing.assert_allclose(LINKS[name].log_below(x), truth.logcdf(x), rtol=1e-12, atol=1e-15)
    np.testing.assert_allclose(LINKS[name].log_above(x), truth.logsf(x), rtol=1e-12, atol=1e-15)
    # A narrow interval's probability is its width times the density.
    near = x[:5]
    between = LINKS[name].log_between(near - 5e-7, near + 5e-7)
    np.testing.assert_allclose(between, truth.logpdf(near) + np.log(1e-6), rtol=1e-6)


def an_ordinal(family, link, thresholds, eta, specific, disc):
    return FAMILIES[family].distribution(
        eta=np.array([[eta]]),
        link=LINKS[link],
        thresholds=np.array([thresholds]),
        specific=np.array([[specific]]),
        specific_columns=np.ones((1, 1)),
        scores=np.array([-2.0, 0, 1, 5]),
        disc=np.array([[disc]]),
    )


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("family", ["cumulative", "sratio", "cratio", "acat"])
@given(eta=st.floats(-0.7, 0.7), disc=st.floats(0.5, 1.2))
def test_ordinal_steps_are_as_defined(family, link, eta, disc):
    thresholds, specific = np.array([-0.8, 0.1, 0.9]), np.array([0.1, -0.1, 0.2])
    made = an_ordinal(family, link, thresholds, eta, specific, disc)
    p = made.probabilities()[0, 0]
    reached, x = p[::-1].cumsum()[::-1], disc * (thresholds - eta - specific)
    step, point = {
        "cumulative": (p.cumsum()[:-1], x),
        "sratio": (p[:-1] / reached[:-1], x),
        "cratio": (reached[1:] / reached[:-1], -x),
        "acat": (p[1:] / (p[:-1] + p[1:]), -x),
    }[family]
    np.testing.assert_allclose(step, SCIPY_LINKS[link].cdf(point), rtol=1e-9)
    assert p.sum() == pytest.approx(1)
    assert made.mean()[0, 0] == pytest.approx(p @ [-2, 0, 1, 5])
    logs = [made.log_density(np.array([float(k)]))[0, 0] for k in range(4)]
    np.testing.assert_allclose(logs, np.log(p), rtol=1e-8)


def test_ordinal_draws_follow_the_probabilities():
    count = 20_000
    made = ordinal.AdjacentCategory(
        np.zeros((count, 1)),
        LINKS["logit"],
        np.tile([-1.0, 0.5], (count, 1)),
        np.empty((count, 0, 2)),
        np.empty((1, 0)),
        np.arange(3.0),
    )
    shares = np.bincount(made.draw(np.random.default_rng(1))[:, 0].astype(int)) / count
    odds = np.exp([0, 1, 0.5])
    np.testing.assert_allclose(shares, odds / odds.sum(), atol=0.015)


def test_crossed_thresholds_give_no_negative_probability():
    crossed = an_ordinal("cumulative", "logit", [-1.0, 0, 1], 0.0, [0.0, 3, 0], 1.0)
    assert crossed.crossings().all()
    assert crossed.probabilities().min() == 0
    assert crossed.probabilities().sum() == pytest.approx(1)
