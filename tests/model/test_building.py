import numpy as np
import pandas as pd
import pytest
from scipy import stats

from posterity.errors import InputError
from posterity.model.draws import Draws
from posterity.model.prior_draws import prior_draws
from tests.support.models import model_of, study

DATA = study()


def priors_of(*arguments, **keys):
    return {p.name: p.prior for p in model_of(*arguments, **keys).parameters}


def test_parameters_have_brms_names():
    model = model_of(
        ["rating ~ x + cs(arm) + mo(dose) + (1 + x | person)", "real ~ arm"],
        DATA,
        family=["acat", "student"],
        sigma="~ x",
        disc="~ arm",
    )
    assert [p.name for p in model.parameters] == [
        *(f"b_rating_Intercept[{k}]" for k in (1, 2, 3)),
        "b_rating_x",
        *(f"bcs_rating_armtreated[{k}]" for k in (1, 2, 3)),
        "bsp_rating_modose",
        "b_disc_rating_armtreated",
        *(f"simo_rating_modose1[{k}]" for k in (1, 2, 3)),
        "sd_person__rating_Intercept",
        "sd_person__rating_x",
        "cor_person__rating_Intercept__rating_x",
        "b_real_Intercept",
        "b_real_armtreated",
        "b_sigma_real_Intercept",
        "b_sigma_real_x",
        "nu_real",
    ]


def test_default_priors_follow_the_data():
    frame = DATA.assign(real=DATA.real * 10)
    priors, y = priors_of("real ~ x + mo(dose) + (1 | person)", frame), frame.real
    mad = 1.4826 * stats.median_abs_deviation(y)
    assert priors["b_Intercept"].arguments == pytest.approx((3, y.median(), mad))
    assert (
        priors["sigma"].arguments
        == priors["sd_person__Intercept"].arguments
        == pytest.approx((3, 0, mad))
    )
    assert priors["b_x"].arguments == pytest.approx((0, 2.5 * y.std() / frame.x.std()))
    assert priors["bsp_modose"].arguments == pytest.approx((0, 2.5 * y.std() / frame.dose.std()))
    spread = priors_of("real ~ x", frame, sigma="~ x")
    assert spread["b_sigma_Intercept"].arguments == pytest.approx((3, np.log(y.std()), 2.5))
    assert spread["b_sigma_x"].arguments == pytest.approx((0, 2.5 / frame.x.std()))


def test_a_counts_intercept_prior_is_on_the_log_rate():
    prior = priors_of("count ~ x + offset(log(exposure))", DATA, family="poisson")["b_Intercept"]
    centre = np.log(DATA["count"].clip(lower=0.1)).median() - np.log(DATA.exposure).mean()
    assert prior.arguments[1] == pytest.approx(centre)


def test_cell_means_get_the_intercepts_default():
    assert (
        priors_of("real ~ 0 + arm", DATA)["b_armtreated"]
        == priors_of("real ~ 1", DATA)["b_Intercept"]
    )


@pytest.mark.parametrize(("categories", "name"), [(10, "student_t"), (11, "dirichlet")])
def test_many_categories_get_a_dirichlet(categories, name):
    prior = priors_of("y ~ 1", pd.DataFrame({"y": range(categories)}), family="cumulative")[
        "b_Intercept[1]"
    ]
    assert prior.name == name
    assert name != "dirichlet" or prior.arguments == pytest.approx((1 / 4.65,))


def test_the_most_specific_prior_wins():
    stated = {"b": "normal(0, 1)", "b_time": "normal(0, 2)", "b_time_x": "normal(0, 3)"}
    priors = priors_of(["real ~ x", "time ~ x + arm"], DATA, priors=stated, sigma="~ x")
    scales = [priors[name].arguments[1] for name in ("b_real_x", "b_time_armtreated", "b_time_x")]
    assert scales == [1, 2, 3]
    assert priors["b_sigma_real_x"].arguments[1] == pytest.approx(2.5 / DATA.x.std())


def test_a_table_of_counts_is_its_rows():
    table = DATA.groupby(["rating", "arm"]).size().rename("n").reset_index()
    counted = model_of("rating ~ arm", table, counts="n", family="cumulative")
    assert (
        counted.fingerprint() == model_of("rating ~ arm", DATA, family="cumulative").fingerprint()
    )


def test_the_fingerprint_follows_values_and_priors_but_not_row_order():
    base = model_of("real ~ x", DATA)
    assert (
        model_of("real ~ x", DATA[::-1], hypotheses={"up": "x > 0"}).fingerprint()
        == base.fingerprint()
    )
    changed = [
        model_of("real ~ x", DATA[1:]),
        model_of("real ~ x", DATA, priors={"b": "normal(0, 1)"}),
        model_of("real ~ x", DATA, family="student"),
        model_of("real ~ x", DATA, method="laplace"),
        base.without_one(0),
    ]
    assert len({model.fingerprint() for model in (base, *changed)}) == 6


REFUSED = [
    ("real ~ x", {"family": "gausian"}, "Did you mean `gaussian`"),
    ("count ~ x", {"family": "poisson(logit)"}, "no `logit` link"),
    ("real ~ cs(x)", {}, r"`cs\(\)` is not supported in a gaussian"),
    ("hits ~ x", {"family": "binomial"}, r"trials\(n\)"),
    ("hits | trials(tries) ~ x", {"family": "poisson"}, r"`trials\(\)` is not supported"),
    ("rating ~ 0 + arm", {"family": "cumulative"}, "cannot remove it"),
    ("count ~ x", {"family": "poisson", "sigma": "~ x"}, "Only a continuous family"),
    ("real ~ x", {"disc": "~ x"}, "Only an ordinal family"),
    ("real ~ x", {"sigma": "~ (1 | person)"}, "Group effects in a sigma formula"),
    ("real ~ x", {"sigma": "~ mo(dose)"}, r"`mo\(\)` in a sigma formula"),
    ("real ~ x", {"sigma": "~ real"}, "spread cannot depend on it"),
    (["real ~ x", "real ~ arm"], {}, "response of two formulas"),
    ("rating ~ x", {"family": "ordinal"}, "`gaussian`.*`cumulative`.*`acat`"),
    ("I(2 * x + dose + 1) ~ x + dose + arm", {}, "exactly"),
    ("arm ~ x", {}, "needs numbers"),
    ("arm ~ x", {"family": "cumulative"}, "factors.arm.levels"),
    ("rating ~ x", {"family": "bernoulli"}, "needs 0 or 1"),
    ("real ~ 1", {"priors": {"b": "normal(0, 1)"}}, "priors.b: The model has no parameter"),
    ("real ~ x", {"priors": {"b_X": "normal(0, 1)"}}, "Did you mean `b_x`"),
    ("real ~ x", {"priors": {"sigma": "uniform(-2, -1)"}}, "allows no value"),
    ("real ~ x", {"priors": {"b": "lkj(1)"}}, "is a prior for `cor`"),
    ("real ~ mo(dose)", {"priors": {"simo": "dirichlet(1, 1)"}}, "3 steps"),
    ("real ~ (x | person)", {"priors": {"cor": "normal(0, 1)"}}, r"lkj\(1\)"),
    ("rating ~ cs(x)", {"family": "cumulative", "priors": {"b": "uniform(-1, 1)"}}, "bounded"),
    ("real ~ x", {"contrasts": {"arm": "sum"}}, "no factor `arm`"),
]


@pytest.mark.parametrize(("formula", "keys", "message"), REFUSED)
def test_what_is_not_supported_is_refused_by_name(formula, keys, message):
    with pytest.raises(InputError, match=message):
        model_of(formula, DATA, **keys)


@pytest.mark.parametrize(
    ("formula", "family", "wrong"),
    [
        ("time ~ x", "lognormal", 0),
        ("count ~ x", "poisson", 2.5),
        ("hits | trials(tries) ~ x", "binomial", 99),
    ],
)
def test_impossible_responses_are_counted_and_the_first_is_quoted(formula, family, wrong):
    frame = DATA.astype({"count": float})
    frame.loc[[16, 40, 90], formula.split()[0]] = wrong
    with pytest.raises(InputError, match=rf"3 of 127 rows \(first: row 17, value {wrong}\)"):
        model_of(formula, frame, family=family)


def test_the_log_likelihood_follows_the_formula():
    model = model_of("real ~ x + mo(dose) + offset(exposure) + (1 + x | item)", DATA, sigma="~ arm")
    draws = prior_draws(model, 3, np.random.default_rng(1))
    cells, at = model.rows.cells, draws.to_frame().iloc[1]
    heights = 3 * np.cumsum([0, *(at[f"simo_modose1[{k}]"] for k in (1, 2, 3))])
    own = {
        c: at[[f"r_item[{item},{c}]" for item in cells.item]].to_numpy() for c in ("Intercept", "x")
    }
    mean = at.b_Intercept + own["Intercept"] + (at.b_x + own["x"]) * cells.x + cells.exposure
    mean += at.bsp_modose * heights[cells.dose.astype(int)]
    sigma = np.exp(at.b_sigma_Intercept + at.b_sigma_armtreated * (cells.arm == "treated"))
    found = np.hstack([values for _, values in model.log_likelihood(draws)])[1]
    np.testing.assert_allclose(found, stats.norm.logpdf(cells.real, mean, sigma))


def test_prior_draws_put_the_intercepts_prior_at_the_means_and_keep_thresholds_ordered():
    frame, rng = DATA.assign(x=DATA.x + 50), np.random.default_rng(1)
    draws = prior_draws(
        model_of("real ~ x", frame, priors={"Intercept": "normal(7, 2)"}), 4_000, rng
    )
    at_mean = draws["b_Intercept"] + draws["b_x"] * frame.x.mean()
    assert stats.kstest(at_mean, stats.norm(7, 2).cdf).pvalue > 0.001

    partial = model_of("rating ~ cs(x)", DATA, family="cumulative")
    chunks = partial.response().distributions(prior_draws(partial, 200, rng))
    assert not any(distribution.crossings().any() for _, distribution in chunks)
    assert prior_draws(model_of("real ~ x", DATA, priors={"b": "flat"}), 10, rng) is None


def test_draws_survive_a_table():
    draws = Draws(("b_a b", "r_g[1,x]"), np.arange(12.0).reshape(6, 2), chains=2)
    back = Draws.from_frame(draws.to_frame())
    assert (back.names, back.chains) == (draws.names, 2)
    np.testing.assert_array_equal(back.by_chain(["b_a b"])[..., 0], [[0, 2, 4], [6, 8, 10]])


def test_a_response_keeps_only_its_letters_and_digits_in_names_as_in_brms():
    frame = DATA.assign(my_y=DATA.real, myy=DATA.real, **{"a.b": DATA.time})
    assert list(priors_of(["my_y ~ x", "a.b ~ 1"], frame)) == [
        *("b_myy_Intercept", "b_myy_x", "sigma_myy", "b_ab_Intercept", "sigma_ab")
    ]
    with pytest.raises(InputError, match="`my_y` and `myy` would both be `myy`"):
        model_of(["my_y ~ x", "myy ~ x"], frame)


def test_a_prior_reaches_cs_and_mo_coefficients_by_their_name_in_class_b():
    stated = {"b_x": "normal(0, 2)", "b_modose": "normal(0, 3)", "bcs_x[2]": "normal(0, 4)"}
    priors = priors_of("rating ~ cs(x) + mo(dose)", DATA, family="acat", priors=stated)
    widths = [priors[name].arguments[1] for name in ("bcs_x[1]", "bsp_modose", "bcs_x[2]")]
    assert widths == [2, 3, 4]
