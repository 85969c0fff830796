import numpy as np
import pytest

from tests.support.known_fits import known_fit, study

TABLE = study()


def conjugate_fit(mean, sd):
    """The exact posterior of a normal mean, given a residual SD of 1."""
    precision = len(TABLE) + sd**-2
    centre = (TABLE.y.sum() + mean / sd**2) / precision
    values = {"b_Intercept": np.random.default_rng(0).normal(centre, precision**-0.5, 2000)}
    return known_fit(
        "y ~ 1", TABLE, values | {"sigma": 1}, priors={"Intercept": f"normal({mean}, {sd})"}
    )


@pytest.mark.parametrize(
    ("mean", "sd", "diagnosis"),
    [(5, 10, None), (50, 1, "prior-data conflict"), (5.3, 0.01, "prior decides")],
)
def test_a_prior_is_diagnosed_and_named(mean, sd, diagnosis):
    found = conjugate_fit(mean, sd).sensitivity()
    assert [row["diagnosis"] for row in found.parameters.values()] == [diagnosis, None]
    named = [f"normal({mean}, {sd}) on `b_Intercept`" in note for note in found.notes]
    assert named == ([True] if diagnosis else [])


def test_flat_priors_move_nothing():
    fit = known_fit("y ~ x", TABLE, priors=dict.fromkeys(["Intercept", "b", "sigma"], "flat"))
    assert fit.sensitivity().table.prior.max() < 1e-3
