import numpy as np
import pandas as pd
import pytest
from scipy import special

import posterity

DESIGN = pd.DataFrame({"arm": ["control", "treated"] * 10_000, "g": np.arange(20_000) // 10})


def test_ordinal_shares_follow_the_stated_thresholds_and_take_the_declared_levels():
    levels = ["low", "mid", "high"]
    parameters = {"b_Intercept[1]": -1, "b_Intercept[2]": 0.5, "b_armtreated": 0.8}
    made = posterity.simulate(
        "y ~ arm",
        DESIGN,
        family="cumulative",
        parameters=parameters,
        factors={"y": {"levels": levels}},
    )
    shares = pd.crosstab(made.arm, made.y, normalize="index")[levels].cumsum(axis=1)
    np.testing.assert_allclose(
        shares.iloc[:, :2], special.expit([[-1, 0.5], [-1.8, -0.3]]), atol=0.015
    )
    assert "y" not in DESIGN


def test_group_effects_have_the_stated_covariance():
    parameters = {
        "b_Intercept": 5,
        "sd_g__Intercept": 2,
        "sd_g__armtreated": 1,
        "cor_g__Intercept__armtreated": -0.5,
        "sigma": 1e-9,
    }
    means = posterity.simulate("y ~ (arm | g)", DESIGN, parameters=parameters).pivot_table(
        "y", "g", "arm"
    )
    np.testing.assert_allclose(
        np.cov(means.control, means.treated - means.control), [[4, -1], [-1, 1]], rtol=0.15
    )


def test_a_mediator_is_simulated_before_its_outcome_and_a_seed_repeats_it():
    parameters = {"b_y_m": 2, "sigma_y": 1e-9, "b_m_Intercept": 1, "b_m_armtreated": 1}
    made, again, other = (
        posterity.simulate(
            ["y ~ 0 + m", "m ~ arm"],
            DESIGN,
            family=["gaussian", "poisson"],
            parameters=parameters,
            seed=seed,
        )
        for seed in (1, 1, 2)
    )
    np.testing.assert_allclose(made.y, 2 * made.m, atol=1e-6)
    np.testing.assert_allclose(made.groupby("arm").m.mean(), np.exp([1, 2]), rtol=0.03)
    assert made.equals(again)
    assert not made.equals(other)


@pytest.mark.parametrize(
    ("family", "parameters", "message"),
    [
        ("gaussian", {"b_Intercept": 0}, "Give a value for `sigma`"),
        ("gaussian", {"b_Intercept": 0, "sigma": -1}, "from 0 up"),
        ("poisson", {"b_Intercept": 0, "sigma": 1}, "no `sigma`"),
        ("cumulative", {"b_Intercept[1]": 1, "b_Intercept[2]": 0}, "should increase"),
    ],
)
def test_impossible_parameters_are_refused(family, parameters, message):
    with pytest.raises(posterity.InputError, match=message):
        posterity.simulate("y ~ 1", DESIGN, family=family, parameters=parameters)
