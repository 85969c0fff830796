import contextlib
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from posterity.errors import InputError
from posterity.model import joint_priors, weighted
from posterity.model.priors import FORMS, parse_prior

DENSITY_AT_2 = {
    "normal(1, 2)": math.exp(-1 / 8) / math.sqrt(8 * math.pi),
    "student_t(1, 1, 2)": 1 / (2 * math.pi * 1.25),
    "cauchy(1, 2)": 1 / (2 * math.pi * 1.25),
    "logistic(2, 3)": 1 / 12,
    "uniform(1, 5)": 1 / 4,
    "exponential(3)": 3 * math.exp(-6),
    "gamma(2, 3)": 9 * 2 * math.exp(-6),
    "inv_gamma(2, 3)": 9 / 8 * math.exp(-1.5),
    "lognormal(log(2), 3)": 1 / (6 * math.sqrt(2 * math.pi)),
}


@pytest.mark.parametrize("text", DENSITY_AT_2)
def test_parameterisations_are_stans(text):
    prior = parse_prior(text).within(-math.inf, math.inf)
    assert np.exp(prior.log_density(np.array(2.0))) == pytest.approx(DENSITY_AT_2[text])


@pytest.mark.parametrize("text", DENSITY_AT_2)
def test_a_truncated_prior_integrates_to_one_and_draws_follow_it(text):
    prior = parse_prior(text).within(1.5, 4)

    def mass(end):
        return integrate.quad(lambda x: np.exp(prior.log_density(np.array(x))), 1.5, end)[0]

    assert mass(4) == pytest.approx(1)
    drawn = prior.draw(20_000, np.random.default_rng(1))
    assert (drawn < 2).mean() == pytest.approx(mass(2), abs=0.015)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nromal(0, 1)", "Did you mean `normal`"),
        ("normal(0)", r"normal\(mean, sd\)"),
        ("normal(0, -1)", "sd is -1"),
        ("uniform(3, 1)", "lower end first"),
        ("flat(1)", "Write `flat`"),
        ("dirichlet(1, 0)", "positive"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=message):
        parse_prior(text)


@given(st.sampled_from(list(FORMS)), st.lists(st.floats(), max_size=4), st.text(max_size=3))
def test_any_prior_text_gives_a_prior_or_our_error(name, arguments, noise):
    with contextlib.suppress(InputError):
        prior = parse_prior(f"{name}({', '.join(map(repr, arguments))}){noise}")
        assert parse_prior(str(prior)).name == name


@pytest.mark.parametrize("eta", [1, 2.5])
def test_lkj_correlations_have_their_beta_margins(eta):
    below = joint_priors.lkj_draws(eta, 4, 4_000, np.random.default_rng(1))
    margin = stats.beta(eta + 1, eta + 1, -1, 2)
    assert min(stats.kstest(column, margin.cdf).pvalue for column in below.T) > 0.001


def test_lkj_density_is_normalised():
    # The 3 x 3 correlation matrices fill a volume of pi^2 / 2.
    density = joint_priors.lkj_log_density(np.array([[0.1, -0.2, 0.3]]), 1, 3)
    assert np.exp(density[0]) == pytest.approx(2 / math.pi**2)


def test_dirichlet_density_is_scipys():
    weights, concentrations = np.array([0.2, 0.5, 0.3]), np.array([0.5, 2, 3])
    assert joint_priors.dirichlet_log_density(weights[None], concentrations)[0] == pytest.approx(
        stats.dirichlet.logpdf(weights, concentrations)
    )


@given(st.lists(st.tuples(st.integers(-99, 99), st.integers(1, 5)), min_size=2, max_size=9))
def test_weighted_statistics_are_those_of_the_repeated_values(pairs):
    values, weights = np.array(pairs).T
    repeated = values.repeat(weights)
    assert weighted.median(values.astype(float), weights) == np.median(repeated)
    assert weighted.sd(values.astype(float), weights) == pytest.approx(repeated.std(ddof=1))
