import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from posterity.errors import InputError
from posterity.fitting.validation import check_questions
from posterity.posterior import effects
from tests.support.known_fits import known_fit, model_of, study

TABLE = study()


def small_fit(formula, table=TABLE, **keys):
    return known_fit(formula, table, size=40, **keys)


def column(fit, name):
    return fit.draws[name].to_numpy()[:, None]


def test_predictions_average_over_rows_and_include_a_lognormals_sigma():
    fit = small_fit("y ~ x + g", family="lognormal")
    eta = column(fit, "b_Intercept") + column(fit, "b_x") * TABLE.x.to_numpy()
    expected = np.exp(eta + column(fit, "b_gc") + column(fit, "sigma") ** 2 / 2).mean(axis=1)
    found = fit.predictions("g")
    assert list(found.g) == ["a", "b", "c"]
    assert_allclose(found.draws[:, 2], expected)


@pytest.mark.parametrize("groups", ["observed", "typical", "new"])
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_an_effect_is_the_mean_of_each_rows_prediction(family, groups, monkeypatch):
    monkeypatch.setattr(effects, "_VALUES_AT_ONCE", 700)
    fit = small_fit("count ~ g * x + mo(dose) * w + offset(w) + (1 + x | id)", family=family)
    found = fit.predictions("g", at={"w": [0, 1]}, groups=groups)
    for place, point in enumerate(found[["g", "w"]].to_dict("records")):
        each = fit.predict(TABLE.assign(**point), groups=groups, summary=False)
        assert_allclose(found.draws[:, place], each.mean(axis=1))


def test_group_effects_are_kept_zeroed_or_drawn_anew():
    fit = known_fit("y ~ 1 + (1 | id)", TABLE)
    intercept, own = fit.draws.b_Intercept, fit.draws.filter(like="r_id").mean(axis=1)
    assert_allclose(fit.predictions().draws[:, 0], intercept + own)
    assert_allclose(fit.predictions(groups="typical").draws[:, 0], intercept)
    new = (fit.predictions(groups="new").draws[:, 0] - intercept) / fit.draws.sd_id__Intercept
    assert (new.mean(), new.std()) == pytest.approx((0, 6**-0.5), abs=0.03)


def test_counts_weigh_rows_and_numeric_grids():
    counted = TABLE.assign(n=np.arange(len(TABLE)) % 4)
    repeated = counted.loc[counted.index.repeat(counted.n)]
    found = small_fit("yes ~ x + w", counted, counts="n", family="bernoulli").predictions("x")
    expected = small_fit("yes ~ x + w", repeated, family="bernoulli").predictions("x")
    assert_allclose(found.draws, expected.draws)
    assert_allclose(found.x, repeated.x.mean() + repeated.x.std() * np.array([-1, 0, 1]))


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("y ~ dose", [0, 1, 2, 5]),
        ("y ~ mo(dose)", [0, 1, 2, 5]),
        ("y ~ factor(dose)", list("0125")),
    ],
)
def test_a_column_with_few_values_keeps_them(formula, values):
    fit = small_fit(formula)
    assert list(fit.predictions("dose").dose) == values
    assert list(fit.predictions(at={"dose": 5.0}).dose) == values[-1:]


@pytest.mark.parametrize(
    ("pairs", "contrasts"),
    [
        ("reference", ["b - a", "c - a"]),
        ("sequential", ["b - a", "c - b"]),
        ("all", ["b - a", "c - a", "c - b"]),
    ],
)
def test_comparisons_subtract_the_pairs_that_they_name(pairs, contrasts):
    fit = small_fit("y ~ g + x")
    found, means = fit.comparisons("g", pairs=pairs), fit.draws.assign(b_ga=0)
    assert list(found.contrast) == contrasts
    assert_allclose(found.draws.T, [means[f"b_g{c[0]}"] - means[f"b_g{c[-1]}"] for c in contrasts])


def test_a_numeric_variable_is_compared_at_given_values():
    fit = small_fit("y ~ x")
    found = fit.comparisons("x", at={"x": [1, 3.5]})
    assert list(found.contrast) == ["3.5 - 1"]
    assert "x" not in found
    assert_allclose(found.draws, 2.5 * column(fit, "b_x"))


def test_ordinal_scales_agree_with_the_link():
    fit = small_fit("rating ~ g", family="cumulative")
    below = expit(fit.draws.filter(like="Intercept").to_numpy() - column(fit, "b_gb"))
    shares = np.diff(below, prepend=0, append=1)
    assert_allclose(fit.predictions(at={"g": "b"}).draws, shares)
    assert_allclose(fit.predictions(at={"g": "b"}, scale="cumulative").draws, shares.cumsum(1))
    assert_allclose(fit.predictions(at={"g": "b"}, scale="mean").draws[:, 0], shares @ [4, 5, 6, 7])


@pytest.mark.parametrize(
    ("term", "x", "derivative"),
    [
        ("x", TABLE.x * 1e-9, np.ones_like),
        ("x", TABLE.x * 1e9, np.ones_like),
        ("x", TABLE.x + 1e9, np.ones_like),
        ("log(x)", np.exp(6 * TABLE.x), lambda x: 1 / x),
        ("log1p(x)", (TABLE.x * 1e6).clip(0), lambda x: 1 / (1 + x)),
        ("sqrt(x)", np.exp(6 * TABLE.x), lambda x: 0.5 / np.sqrt(x)),
        ("I(x^3)", TABLE.x.round(), lambda x: 3 * x**2),
    ],
)
def test_slopes_are_accurate_at_any_scale(term, x, derivative):
    name = model_of(f"y ~ {term}", TABLE.assign(x=x)).parameters[1].name
    fit = small_fit(f"y ~ {term}", TABLE.assign(x=x), values={name: 1 / x.std(), "b_Intercept": 1})
    assert_allclose(fit.slopes("x").draws, derivative(x).mean() / x.std(), rtol=1e-4)


def test_a_slope_at_the_turn_of_a_curve_keeps_its_linear_part():
    fit = small_fit("y ~ x + I(x^2)")
    assert_allclose(fit.slopes("x", at={"x": 0}).draws, column(fit, "b_x"))


def test_slopes_follow_the_link_and_the_moderator():
    fit = small_fit("yes ~ x * w", family="bernoulli")
    slope = column(fit, "b_x") + 2 * column(fit, "b_x:w")
    p = expit(column(fit, "b_Intercept") + 2 * column(fit, "b_w") + slope * TABLE.x.to_numpy())
    expected = (slope * p * (1 - p)).mean(axis=1)
    assert_allclose(fit.slopes("x", at={"w": 2}).draws[:, 0], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "family", "width"),
    [("y ~ g", "gaussian", 0.1 * TABLE.y.std()), ("yes ~ g", "bernoulli", 0.01)],
)
def test_only_comparisons_have_a_default_rope(formula, family, width):
    values = {"b_gb": np.linspace(-1, 1, 2000)}
    found = known_fit(formula, TABLE, values, family=family).comparisons("g")
    given = known_fit(formula, TABLE, values, family=family, summary={"rope": (-width, width)})
    assert 0 < found.rope[0] == given.comparisons("g").rope[0]
    assert small_fit(formula, family=family).predictions("g").rope.isna().all()


def test_a_column_named_like_a_summary_keeps_both():
    found = small_fit("y ~ mean", TABLE.assign(mean=TABLE.g)).predictions("mean")
    assert list(found.at_mean) == ["a", "b", "c"]
    assert pd.api.types.is_float_dtype(found["mean"])


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ({"by": "gg"}, "`gg` is not a predictor of `y`. Did you mean `g`"),
        ({"at": {"g": "z"}}, "`g` has no level `z`"),
        ({"at": {"x": "high"}}, "`high` is not a number"),
        ({"at": {"dose": -1}}, "every grid point"),
        ({"at": {"x": list(range(200)), "dose": list(range(200))}}, "40,000 grid points"),
        ({"scale": "cumulative"}, "needs an ordinal family"),
        ({"response": "z"}, "no response `z`"),
        ({"type": "slopes", "variable": "g"}, "Ask for `comparisons`"),
        ({"type": "slopes", "variable": "dose"}, "slope of `dose` is not defined"),
        ({"type": "comparisons", "variable": "g", "by": "g"}, "Remove it from `by`"),
        ({"type": "comparisons", "variable": "g", "at": {"g": "a"}}, "two values"),
    ],
)
def test_a_bad_effect_is_refused_before_fitting(effect, message):
    model = model_of(
        "y ~ g + x + sqrt(dose)", TABLE, effects={"e": {"type": "predictions"} | effect}
    )
    with pytest.raises(InputError, match=f"^effects.e: .*{message}"):
        check_questions(model)
