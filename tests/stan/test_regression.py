"""The Stan program's density against the Python families, SciPy and the general path."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from posterity.fitting.sampling import sample_posterior
from posterity.model.draws import Draws
from posterity.model.layout import names
from posterity.model.process import covariance_roots
from posterity.spec.settings import SamplingSpec
from posterity.stan.adapter import session
from posterity.stan.cache import PROGRAM
from posterity.stan.chain import Chain, Output, Tuning
from posterity.stan.codes import FamilyCode, LinkCode, PriorCode
from posterity.stan.guesses import starting_spaces
from posterity.stan.problem import Problem
from posterity.stan.readback import sampled_draws, with_integrated_effects
from tests.support.models import RESPONSE_OF, assert_same_posterior, model_of, study

DATA = study()


def test_codes_agree_with_stan():
    text = (PROGRAM.parent / "functions" / "codes.stan").read_text()
    in_stan = {name: int(code) for name, code in re.findall(r"int (\w+)\(\) \{ return (\d+)", text)}
    kinds = {"FAMILY": FamilyCode, "LINK": LinkCode, "PRIOR": PriorCode}
    assert in_stan == {f"{kind}_{c.name}": c.value for kind, codes in kinds.items() for c in codes}


def evaluate(problem, slope=None):
    """Return a point's draw and Stan's log likelihood there: its density less that with no data."""
    space = starting_spaces(problem)[0]
    if slope is not None:
        space.centre[problem.values.place["b_x"]] = slope
    start = np.random.default_rng(1).normal(size=(1, space.size))
    still = Chain(Output(start, start, start), 0, Tuning(1e-30, np.ones(space.size), depth=1))
    with session(problem) as opened:
        output = opened.continue_chains(space, [still], draws=1, seed=1)[0].output
    unseen = replace(problem.response, weights=0 * problem.response.weights)
    with session(Problem(unseen, problem.shortcuts)) as opened:
        log_prior = opened.log_density(space, output.points)[0][0]
    return sampled_draws(problem, output.derived), output.log_density[0] - log_prior


def python_log_likelihood(model, draws):
    return sum(values @ model.rows.weights[cells] for cells, values in model.log_likelihood(draws))[
        0
    ]


@pytest.mark.slow
@pytest.mark.parametrize("family", RESPONSE_OF)
def test_each_likelihood_is_pythons_far_into_the_tails(family):
    right = "x + mo(dose) * arm + offset(exposure) + (1 + x | person) + (1 | item)"
    model = model_of(f"{RESPONSE_OF[family]} ~ {right}", DATA, family=family)
    # A slope of 20 puts rows beyond 40 on the link's scale. Under cloglog one such row would swamp
    # all others, so the middle slope does the checking there.
    for slope in (0.5, 4, 20):
        draws, in_stan = evaluate(Problem(model.response(), shortcuts=False), slope)
        assert in_stan == pytest.approx(python_log_likelihood(model, draws), rel=1e-8)


WITH_EXTRAS = [
    ("real ~ x", {"sigma": "~ arm + x"}),
    ("real ~ 0 + arm", {"sigma": "~ 0 + arm", "family": "student"}),
    ("time ~ x", {"sigma": "~ x", "family": "shifted_lognormal"}),
    ("time ~ x + mo(dose):mo(item) + offset(exposure)", {"family": "lognormal"}),
    ("real ~ x + I(2 * x) + mo(dose) * arm", {}),
    ("yes ~ x + mo(dose)", {"family": "bernoulli"}),
    ("yes ~ x + (1 + x + arm | person) + (0 + x | item)", {"family": "bernoulli"}),
    ("count ~ 0 + (1 + x || person)", {"family": "poisson"}),
    ("I(hits + tries) ~ x", {"family": "cumulative(probit)"}),
    *(
        ("rating ~ dose + cs(arm + x)", {"family": f"{name}(probit)", "disc": "~ arm"})
        for name in ("cumulative", "sratio", "cratio", "acat")
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize("shortcuts", [False, True])
@pytest.mark.parametrize(("formula", "keys"), WITH_EXTRAS)
def test_every_kind_of_term_agrees_on_both_paths(formula, keys, shortcuts):
    model = model_of(formula, DATA, **keys)
    draws, in_stan = evaluate(Problem(model.response(), shortcuts))
    assert in_stan == pytest.approx(python_log_likelihood(model, draws), rel=1e-8)


INTEGRATED = [
    ("real ~ x + (1 | person)", {}),
    ("real ~ arm + (1 + arm | tries)", {}),
    ("real ~ 1 + (1 | balanced)", {}),
    ("real ~ half + (1 + half | balanced)", {}),
    (
        "time ~ mo(dose) + offset(x) + (x + arm | person) + (x | item)",
        {"family": "lognormal"},
    ),
    ("real ~ x + (1 + x | person) + (1 | item)", {"sigma": "~ arm"}),
    ("time ~ x + (1 + x || person)", {"family": "shifted_lognormal"}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("formula", "keys"), INTEGRATED)
def test_integrated_effects_match_the_dense_multivariate_normal(formula, keys):
    frame = DATA[:120].assign(balanced=np.arange(120) // 4, half=np.arange(120) % 2)
    problem = Problem(model_of(formula, frame.iloc[[*range(120), 0, 1, 2, 3]], **keys).response())
    response, term = problem.response, problem.integrated
    draws, in_stan = evaluate(problem)

    zeros = np.zeros((1, len(term.layout.effects)))
    [(_, normal)] = response.distributions(
        Draws.of([(draws.names, draws.values), (term.layout.effects, zeros)])
    )
    rows = np.arange(len(response.y)).repeat(response.weights)
    residuals = normal.residuals(response.y)[0, rows]
    sigmas = np.broadcast_to(normal.sigma, normal.eta.shape)[0, rows]
    root, design = covariance_roots(term.layout, draws)[0], term.design.toarray()[rows]
    prior = np.kron(root @ root.T, np.eye(term.levels))
    covariance = design @ prior @ design.T + np.diag(sigmas**2)
    jacobian = (
        -(residuals + normal.eta[0, rows]).sum() if response.family.support == "positive" else 0
    )
    assert in_stan == pytest.approx(
        stats.multivariate_normal.logpdf(residuals, cov=covariance) + jacobian, rel=1e-8
    )

    gain = prior @ design.T @ np.linalg.inv(covariance)
    mean = with_integrated_effects(problem, draws, None).columns(term.layout.effects)[0]
    np.testing.assert_allclose(mean, gain @ residuals, atol=1e-8)
    many = with_integrated_effects(problem, draws.take([0] * 20_000), np.random.default_rng(1))
    expected = prior - gain @ design @ prior
    scale = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    np.testing.assert_allclose(
        np.cov(many.columns(term.layout.effects).T) / scale, expected / scale, atol=0.05
    )


@pytest.mark.slow
def test_the_fast_path_samples_the_general_paths_posterior():
    model = model_of(
        "real ~ x + (1 + x | person) + (1 | item)", DATA, priors={"sd": "normal(0, 1)"}
    )
    fast, general = (sample_posterior(model, SamplingSpec(), 1, shortcuts=s) for s in (True, False))
    assert fast.diagnostics.ok
    assert general.diagnostics.ok
    assert_same_posterior(fast.draws.values, general.draws.columns(fast.draws.names))


@pytest.mark.slow
@pytest.mark.parametrize(
    "prior",
    ["flat", "normal(1, 2)", "student_t(4, 1, 2)", "cauchy(1, 2)", "logistic(1, 2)",
     "uniform(-1, 5)", "exponential(3)", "gamma(2, 3)", "inv_gamma(2, 3)", "lognormal(0.5, 2)"],
)  # fmt: skip
def test_each_prior_is_pythons(prior):
    model = model_of("count ~ 0 + x", DATA, family="poisson", priors={"b": prior})
    problem = Problem(model.response())
    space = starting_spaces(problem)[0]
    with session(problem) as opened:
        mode = opened.maximise(space)
    draws = sampled_draws(problem, mode.derived)
    log_jacobian = np.log(
        problem.values.unconstrained(draws.columns(names(problem.response.layout.slots))[0])[1]
    )
    expected = python_log_likelihood(model, draws) + model.log_priors(draws)["b_x"] + log_jacobian
    assert mode.log_density == pytest.approx(expected, abs=1e-8)
