import numpy as np
import pandas as pd
import pytest

from posterity.errors import InputError
from tests.support.figures import assert_legible, words
from tests.support.known_fits import known_fit, study

TABLE = study()
NOISE = np.random.default_rng(2).normal(0, 0.1, 2_000)


@pytest.fixture(scope="module")
def fit():
    return known_fit("y ~ g + x * w", TABLE, {"b_x": 1 + NOISE, "b_x:w": 2 + 0 * NOISE})


@pytest.mark.parametrize(
    "kind", ["intervals", "densities", "priors", "traces", "prior_predictive", "violins", "means"]
)
def test_each_kind_is_legible(fit, kind):
    assert_legible(fit.plot(kind))


@pytest.mark.parametrize(
    ("formula", "family", "y_label"),
    [
        ("y ~ g", "lognormal", "Density"),
        ("yes ~ g", "bernoulli", "Share of observations"),
        ("count ~ g", "poisson", "Share of observations"),
        ("rating ~ g", "cumulative", "Share of observations"),
    ],
)
def test_the_predictive_check_suits_the_family(formula, family, y_label):
    (axes,) = known_fit(formula, TABLE, family=family).plot("predictive").axes
    assert axes.get_ylabel() == y_label


def test_count_bars_hold_each_counts_share():
    (axes,) = known_fit("count ~ 1", TABLE, family="poisson").plot("predictive").axes
    shares = [bar.get_height() for bar in axes.patches]
    assert shares[5] == pytest.approx((TABLE["count"] == 5).mean())
    assert sum(shares) == pytest.approx(1)


def test_a_check_of_a_million_observations_uses_a_sample_and_says_so():
    table = pd.DataFrame({"yes": [0, 1], "n": [900_000, 100_000]})
    figure = known_fit("yes ~ 1", table, counts="n", family="bernoulli").plot("predictive")
    assert figure.axes[0].patches[1].get_height() == pytest.approx(0.1, abs=0.015)
    assert "Showing 5,000 of 1,000,000 observations, chosen at random." in words(figure)


def test_simple_slopes_are_at_the_moderators_mean_and_one_sd_either_side(fit):
    (axes,) = fit.plot("simple_slopes", variable="x", moderator="w").axes
    slopes = [np.polyfit(*line.get_data(), 1)[0] for line in axes.lines]
    moderators = TABLE.w.mean() + TABLE.w.std() * np.array([-1, 0, 1])
    assert slopes == pytest.approx(1 + NOISE.mean() + 2 * moderators, rel=1e-3)


def test_the_johnson_neyman_curve_is_the_slope_at_each_value_of_the_moderator(fit):
    (axes,) = fit.plot("johnson_neyman", variable="x", moderator="w").axes
    w, slope = axes.lines[-2].get_data()
    assert np.asarray(slope) == pytest.approx(1 + NOISE.mean() + 2 * np.asarray(w), abs=1e-4)


def test_category_differences_are_drawn_under_their_categories():
    fit = known_fit("rating ~ g", TABLE, family="cumulative")
    (axes,) = fit.plot("differences").axes
    expected = fit.comparisons("g").query("contrast == 'c - a'")
    assert [tick.get_text() for tick in axes.get_xticklabels()] == list(expected["category"])
    assert list(axes.lines[1].get_ydata()) == pytest.approx(list(expected["mean"]))


def test_every_result_has_a_figure(fit):
    results = [fit.summary(), fit.hypothesis("x > 1"), fit.residuals(), fit.slopes("x", by="w")]
    for result in [*results, fit.loo(), fit.sensitivity()]:
        assert_legible(result.plot())


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("trace", {}, "Did you mean `traces`"),
        ("densities", {"parameters": "b_xx"}, "Did you mean `b_x`"),
        ("violins", {"by": "x"}, "`x` is not a factor"),
        ("johnson_neyman", {"variable": "x", "moderator": "g"}, "`g` is not a numeric predictor"),
        ("means", {"colour": "red"}, "takes `by`, `response`"),
    ],
)
def test_mistakes_are_refused_by_name(fit, kind, options, message):
    with pytest.raises(InputError, match=message):
        fit.plot(kind, **options)


def test_a_flat_prior_has_no_figure():
    with pytest.raises(InputError, match="flat prior"):
        known_fit("y ~ x", TABLE, priors={"b": "flat"}).plot("priors")
