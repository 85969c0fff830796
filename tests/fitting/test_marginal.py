"""Marginal likelihoods and point Bayes factors against closed forms and brute force."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import posterity
from posterity.errors import InputError
from posterity.fitting.bridge import log_integral
from posterity.fitting.evidence import Estimate, check_evidence
from posterity.fitting.marginal import log_marginal
from posterity.model.prior_draws import prior_draws
from tests.support.models import model_of, study

DATA = study(40)
PRIORS = {"Intercept": "normal(3, 2)", "b": "normal(0, 0.5)", "sigma": "normal(0, 1)"}


def exact_gaussian(frame, columns, prior_sd=0.5):
    """Integrate the coefficients in closed form, and then sigma by quadrature."""
    centred = (frame[columns] - frame[columns].mean()).to_numpy()
    variances, axes = np.linalg.eigh(4 + prior_sd**2 * centred @ centred.T)
    rotated = (frame.real - 3) @ axes
    sigmas = np.linspace(0.05, 8, 4_000)
    logs = stats.norm.logpdf(rotated, 0, np.sqrt(variances + sigmas[:, None] ** 2)).sum(axis=1)
    return special.logsumexp(logs + stats.halfnorm.logpdf(sigmas), b=sigmas[1] - sigmas[0])


def test_the_bridges_error_is_honest():
    def log_density(points):
        return stats.loggamma.logpdf(points, 1).sum(axis=-1) + 7

    scores = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        points = np.log(rng.exponential(size=(4, 200, 12)))
        found = log_integral(points, log_density(points), log_density, 3, rng)
        scores.append((found.value - 7) / found.error)
    assert abs(np.mean(scores)) < 0.4
    assert 0.7 < np.std(scores) < 1.3


@pytest.mark.parametrize(
    ("priors", "message"),
    [({}, "none is stated for `b_x`"), (PRIORS | {"sigma": "flat"}, "proper")],
)
def test_bayes_factors_need_stated_proper_priors(priors, message):
    with pytest.raises(InputError, match=message):
        check_evidence(model_of("real ~ x", DATA, priors=priors))


@pytest.mark.slow
def test_a_gaussian_marginal_likelihood_and_its_error_match_the_closed_form():
    model, exact = (
        model_of("real ~ x + dose", DATA, priors=PRIORS),
        exact_gaussian(DATA, ["x", "dose"]),
    )
    found = [log_marginal(model, seed) for seed in range(8)]
    assert max(each.error for each in found) < 0.025
    assert 0.3 < np.sqrt(np.mean([((each.value - exact) / each.error) ** 2 for each in found])) < 2


@pytest.mark.slow
def test_a_dirichlet_marginal_likelihood_matches_the_closed_form():
    counts = np.array([3, 1, 7, 12, 20, 15, 9, 4, 2, 1, 1, 5])
    model = model_of(
        "y ~ 1", pd.DataFrame({"y": range(12), "n": counts}), counts="n", family="cumulative"
    )
    exact = stats.dirichlet_multinomial.logpmf(counts, np.full(12, 0.2), 80)
    exact -= special.gammaln(81) - special.gammaln(counts + 1).sum()
    found = log_marginal(model, 1)
    assert found.value == pytest.approx(exact, abs=4 * found.error)


TIGHT = {"Intercept": "normal(0, 1)", "b": "normal(0, 0.4)"}
GROUPS = {"sd": "normal(0, 0.4)", "cor": "lkj(2)"}
SIGMA = {"sigma": "normal(1, 0.5)"}
BY_BRUTE_FORCE = [
    ("I(real - 3) ~ x + (1 + x + arm | item) + (1 | dose)", "gaussian", TIGHT | GROUPS | SIGMA),
    ("I(real - 3) ~ x + (1 + x | item)", "student", TIGHT | GROUPS | SIGMA),
    ("time ~ mo(dose)", "lognormal", TIGHT | SIGMA | {"simo": "dirichlet(1, 2, 3)"}),
    ("time ~ x", "shifted_lognormal", TIGHT | SIGMA),
    ("yes ~ x + (1 + x | item)", "bernoulli", TIGHT | GROUPS),
    ("hits | trials(tries) ~ x", "binomial(cloglog)", TIGHT | {"b": "uniform(0, 1)"}),
    ("count ~ x", "poisson", TIGHT | {"b": "exponential(2)"}),
    ("count ~ x", "negbinomial", TIGHT),
    ("rating ~ x", "cumulative(probit)", TIGHT | {"Intercept": "uniform(-2, 2)"}),
    ("rating ~ x", "cumulative", TIGHT | {"b_Intercept[1]": "normal(-1, 0.5)"}),
    ("rating ~ cs(x + arm)", "cumulative", TIGHT),
    *(("rating ~ cs(arm)", family, TIGHT) for family in ("sratio", "cratio", "acat")),
]


@pytest.mark.slow
@pytest.mark.parametrize(("formula", "family", "priors"), BY_BRUTE_FORCE)
def test_each_familys_marginal_is_the_likelihoods_mean_under_the_prior(formula, family, priors):
    factors = {"rating": {"levels": list("1234")}} if formula.startswith("rating") else None
    model = model_of(formula, DATA[:10], factors, family=family, priors=priors)
    draws = prior_draws(model, 60_000, np.random.default_rng(1))
    with np.errstate(all="ignore"):
        likelihoods = np.exp(
            sum(values @ model.rows.weights[c] for c, values in model.log_likelihood(draws))
        )
    found = log_marginal(model, 1)
    error = np.hypot(found.error, stats.variation(likelihoods) / np.sqrt(len(draws)))
    assert error < 0.06
    assert found.value == pytest.approx(np.log(likelihoods.mean()), abs=4 * error)


def bayes_factor(text, frame=DATA, formula="real ~ x + dose", priors=PRIORS, **keys):
    fit = posterity.fit(formula, frame, priors=priors, hypotheses={"h": text}, **keys)
    return fit.results()["hypotheses"]["h"]


@pytest.mark.slow
@pytest.mark.parametrize("slope", [-0.5, 0, 2.5])
@pytest.mark.parametrize("text", ["x = 0", "exp(2 * x) = 1"])
def test_a_point_bayes_factor_is_the_ratio_of_marginals_in_the_bulk_and_the_tail(text, slope):
    frame = DATA.assign(real=DATA.real + slope * DATA.x)
    exact = exact_gaussian(frame, ["x", "dose"]) - exact_gaussian(frame, ["dose"])
    found = bayes_factor(text, frame)
    assert found["bf10_error"] < 0.05
    assert np.log(found["bf10"]) == pytest.approx(exact, abs=4 * found["bf10_error"] + 1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("slope", [0, 2.5])
def test_a_hypothesis_on_two_coefficients_conditions_their_prior(slope):
    frame = DATA.assign(real=DATA.real + slope * DATA.x, both=DATA.x + DATA.dose)
    exact = exact_gaussian(frame, ["x", "dose"]) - exact_gaussian(frame, ["both"], 0.5 / np.sqrt(2))
    found = bayes_factor("x = dose", frame)
    assert np.log(found["bf10"]) == pytest.approx(exact, abs=4 * found["bf10_error"] + 1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("successes", [11, 20])
def test_a_null_at_the_end_of_a_bounded_prior(successes):
    frame = pd.DataFrame({"y": [1] * successes + [0] * (22 - successes)})
    found = bayes_factor(
        "Intercept = 0", frame, "y ~ 1", {"Intercept": "uniform(0, 3)"}, family="bernoulli"
    )
    marginal = integrate.quad(
        lambda b: special.expit(b) ** successes * special.expit(-b) ** (22 - successes) / 3, 0, 3
    )[0]
    assert np.log(found["bf10"]) == pytest.approx(
        np.log(marginal * 2**22), abs=4 * found["bf10_error"] + 1e-3
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "priors", "reason"),
    [
        ("x = 0", {}, "no proper prior is stated"),
        ("x * dose = 0", PRIORS, "neither linear"),
        ("x^2 = 1", PRIORS, "not monotone"),
        ("sigma = 1", PRIORS, "not a coefficient"),
        ("x = -1", PRIORS | {"b": "exponential(1)"}, "zero or infinite"),
    ],
)
def test_a_hypothesis_without_a_bayes_factor_says_why(text, priors, reason):
    found = bayes_factor(text, priors=priors)
    assert found["bf10"] is None
    assert reason in found["bf10_note"]


@pytest.mark.slow
@pytest.mark.parametrize("equal", [False, True])
def test_a_cs_coefficients_bayes_factor_allows_for_the_ordering_of_thresholds(equal):
    # The treated arm has no 2, so the posterior reaches right up to crossed thresholds.
    counts = np.array([[3, 2, 3], [3, 0, 4]])
    frame = pd.DataFrame({"x": [0, 0, 0, 1, 1, 1], "y": [1, 2, 3] * 2, "n": counts.ravel()})
    priors = {"Intercept": "normal(0, 1)", "b": "normal(0, 1)"}
    fit = posterity.fit("y ~ cs(x)", frame, family="cumulative", priors=priors, counts="n")
    found = fit.hypothesis("x[1] = x[2]" if equal else "x[1] = 0")

    def marginal(thresholds, specific):
        cuts = np.stack([thresholds, thresholds - specific], axis=1)
        shares = np.diff(special.expit(cuts), prepend=0, append=1)
        return (shares[(shares > 0).all(axis=(1, 2))] ** counts).prod(axis=(1, 2)).mean()

    thresholds, specific = np.random.default_rng(1).normal(size=(2, 500_000, 2))
    null = specific[:, [0, 0]] / np.sqrt(2) if equal else specific * [0, 1]
    exact = marginal(thresholds, specific) / marginal(thresholds, null)
    assert found.bf10_error < 0.05
    assert found.bf10 == pytest.approx(exact, rel=4 * found.bf10_error + 0.01)


@pytest.mark.slow
def test_a_marginal_that_could_not_be_estimated_is_named_and_gives_no_bayes_factor():
    fit = posterity.fit("real ~ x", DATA, priors=PRIORS, bayes_factors=True)
    marginals = {"a": Estimate(-5, 0.01), "b": Estimate(-7, 0.01), "lost": Estimate(-1, np.inf)}
    fits = {name: replace(fit, marginal=marginal) for name, marginal in marginals.items()}
    results, comparison = fits["lost"].results(), posterity.compare(fits)
    assert results["log_marginal"] is None
    assert results["log_marginal_note"] in results["warnings"]
    factors = {name: row.get("log_bf") for name, row in comparison.models.items()}
    assert factors == {"a": 0, "b": -2, "lost": None}
    assert any("`lost` has no Bayes factor" in note for note in comparison.notes)
