from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from posterity.errors import InputError
from tests.support.known_fits import known_fit, study

TABLE = study()
LINE = {"b_Intercept": 5, "b_x": 2, "sigma": 3}


def test_predictions_keep_the_rows_order_and_index():
    rows = pd.DataFrame({"x": [3, -1, 3]}, index=["c", "a", "b"])
    found = known_fit("y ~ x", TABLE, LINE).predict(rows)
    assert found["mean"].to_dict() == pytest.approx({"c": 11, "a": 3, "b": 11})


def test_outcomes_add_noise_of_their_own_to_equal_rows():
    fit, rows = known_fit("y ~ x", TABLE, LINE), pd.DataFrame({"x": [1, 1]})
    draws = fit.predict(rows, outcomes=True, summary=False)
    assert_allclose([draws.mean(), draws.std()], [[7, 7], [3, 3]], atol=0.2)
    assert abs(draws.corr().iloc[0, 1]) < 0.1
    assert_allclose(fit.predict(rows, outcomes=True)["mean"], draws.mean())


def test_ordinal_outcomes_are_values_at_the_predicted_rates():
    fit, row = known_fit("rating ~ x", TABLE, family="acat"), TABLE.head(1)
    drawn = fit.predict(row, outcomes=True, summary=False)[0].value_counts(normalize=True)
    expected = fit.predict(row).loc[0, "mean"].rename(float)
    assert drawn.to_dict() == pytest.approx(expected.to_dict(), abs=0.04)


def test_prior_predictions_follow_the_priors():
    priors = {"Intercept": "normal(100, 3)", "sigma": "uniform(3.99, 4.01)"}
    fit = known_fit("y ~ 1", TABLE, priors=priors)
    found = fit.predict(TABLE.head(1), prior=True, outcomes=True)
    assert_allclose(found[["mean", "sd"]], [[100, 5]], atol=0.35)
    assert fit.replicates(200, prior=True).simulated.mean() == pytest.approx(100, abs=1)


def test_a_flat_prior_has_no_predictions():
    fit = known_fit("y ~ x", TABLE, priors={"b": "flat"})
    assert fit.replicates(prior=True) is None
    with pytest.raises(InputError, match="flat"):
        fit.predict(prior=True)


@pytest.mark.parametrize("groups", ["typical", "new"])
def test_rows_need_not_name_groups_that_are_not_used(groups):
    fit = known_fit("y ~ x + (1 | id)", TABLE, LINE | {"sd_id__Intercept": 2})
    found = fit.predict(pd.DataFrame({"x": [0]}), groups=groups)
    assert found["sd"][0] == pytest.approx(2 * (groups == "new"), abs=0.1)


def test_residuals_line_up_with_the_users_rows():
    table = TABLE.assign(x=TABLE.x.mask(TABLE.index == 1)).sample(frac=1, random_state=0)
    fit = replace(known_fit("y ~ x", table, LINE), row_labels=table.index)
    expected = (table.y - 5 - 2 * table.x).dropna()
    pd.testing.assert_series_equal(fit.residuals().residual, expected, check_names=False)
    assert fit.predict().index.equals(expected.index)


def test_replicates_sample_observations_and_not_cells():
    table = pd.DataFrame({"yes": [0, 1], "n": [900_000, 100_000]})
    found = known_fit("yes ~ 1", table, counts="n", family="bernoulli").replicates(7)
    assert found.simulated.shape == (7, 5000)
    assert np.mean(found.observed) == pytest.approx(0.1, abs=0.02)
