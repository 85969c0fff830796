import numpy as np
import pytest

from posterity.posterior.estimates import default_ropes
from tests.support.known_fits import known_fit, model_of, study

TABLE = study()


@pytest.mark.parametrize(
    ("response", "family", "width"),
    [
        ("y", "student", 0.1 * TABLE.y.std()),
        ("y", "lognormal", 0.01),
        ("yes", "bernoulli", 0.181),
        ("rating", "cumulative(probit)", 0.1),
        ("count", "poisson", 0.1),
    ],
)
def test_locations_have_their_familys_rope(response, family, width):
    ropes = default_ropes(model_of(f"{response} ~ x + (1 | id)", TABLE, family=family))
    assert ropes["b_x"] == pytest.approx(width)
    assert np.isnan(ropes["sd_id__Intercept"])


def test_ratios_transform_the_draws_and_then_summarise():
    slope = np.random.default_rng(0).normal(0.5, 1, 2000)
    fit = known_fit("yes ~ x", TABLE, {"b_x": slope}, family="bernoulli")
    assert list(fit.ratios().index) == ["b_x"]
    row = fit.ratios().loc["b_x"]
    assert (row["mean"], row["pd"]) == pytest.approx((np.exp(slope).mean(), (slope > 0).mean()))
    assert row["kind"] == "odds ratio"


@pytest.mark.parametrize(
    ("formula", "family", "kinds"),
    [
        ("count ~ 0 + g + x", "poisson", {"b_x": "ratio"}),
        ("y ~ x", "gaussian", {}),
        ("yes ~ x", "bernoulli(probit)", {}),
    ],
)
def test_only_contrasts_on_a_log_scale_have_ratios(formula, family, kinds):
    assert known_fit(formula, TABLE, family=family).ratios()["kind"].to_dict() == kinds
