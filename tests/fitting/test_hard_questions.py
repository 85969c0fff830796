"""Questions that similar tools answer wrongly, asked of real fits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import posterity
from posterity.fitting.comparable import on_common_rows
from posterity.fitting.fit import Fit
from posterity.fitting.sampling import sample_posterior
from posterity.posterior.summary import SUMMARY
from tests.support.known_fits import study

pytestmark = pytest.mark.slow

TABLE = study(150)


@pytest.fixture(scope="module")
def specific():
    """A cumulative cs(x) model with one rare category."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 200)
    y = np.digitize(x + rng.logistic(size=200), [-0.1, 0.1, 1.5]) + 1
    return posterity.fit("y ~ cs(x)", pd.DataFrame({"x": x, "y": y}), family="cumulative")


@pytest.mark.parametrize("coding", ["treatment", "sum", "poly", {"up": "b ~ a", "on": "c ~ b"}])
def test_copies_of_rows_get_their_fitted_values(coding):
    fit = posterity.fit("y ~ g * scale(x) + poly(w, 2)", TABLE, contrasts={"g": coding})
    copies = TABLE[TABLE.g == "c"].head(3)
    assert_allclose(fit.predict(copies, summary=False), fit.predict(summary=False)[copies.index])


def test_an_unseen_level_is_refused_and_an_unseen_group_is_drawn():
    table = TABLE.assign(y=TABLE.y + 2 * TABLE.id.str[1].astype(int))
    fit = posterity.fit("y ~ g + (1 | id)", table)
    with pytest.raises(posterity.InputError, match="`z`"):
        fit.predict(pd.DataFrame({"g": ["z"], "id": ["p1"]}))
    rows = pd.DataFrame({"g": "a", "id": ["p1", "new", "new", "other"]})
    effects = fit.predict(rows, summary=False).sub(fit.draws.b_Intercept, axis=0)
    assert_allclose(effects[0], fit.draws["r_id[p1,Intercept]"])
    assert effects[1].equals(effects[2])
    standard = effects[[1, 3]].div(fit.draws.sd_id__Intercept, axis=0)
    assert_allclose(standard.cov(), np.eye(2), atol=0.12)


def test_a_monotonic_interactions_grid_equals_matching_rows():
    fit = posterity.fit("y ~ mo(dose) * g", TABLE, contrasts={"g": "sum"})
    grid, rows = fit.predictions(["dose", "g"]), fit.predict(summary=False)
    assert len(grid) == 12
    for place, point in grid.iterrows():
        match = TABLE.index[(TABLE.dose == point.dose) & (TABLE.g == point.g)][0]
        assert_allclose(grid.draws[:, place], rows[match])


def test_crossed_thresholds_are_reported_and_give_no_negative_probability(specific):
    extreme = pd.DataFrame({"x": [-30, 30]})
    with pytest.warns(UserWarning, match="thresholds cross in"):
        rows = specific.predict(extreme, summary=False).to_numpy()
    with pytest.warns(UserWarning, match="thresholds cross in"):
        grid = specific.predictions(at={"x": extreme.x})
    assert_allclose(grid.draws, rows)
    assert 0 <= rows.min() <= rows.max() <= 1
    assert_allclose(rows.reshape(-1, 2, 4).sum(axis=2), 1)

    thresholds, slopes = (specific.draws.filter(like=k).to_numpy() for k in ("Intercept", "bcs"))
    crossed = np.mean([(np.diff(thresholds - x * slopes) < 0).any(axis=1) for x in extreme.x])
    assert f"{100 * crossed:.3g}%" in grid.notes[0]
    assert specific.predictions().notes == ()


def test_a_hypothesis_on_one_step_equals_its_summary_row(specific):
    found, row = specific.hypothesis("x[1] = 0").results(), specific.summary().loc["bcs_x[1]"]
    for key in (*SUMMARY, "mcse", "meaning"):
        assert found[key] == pytest.approx(row[key])


def test_models_with_different_rows_are_compared_on_the_common_ones():
    table = TABLE.assign(w=TABLE.w.mask(TABLE.index == 7))
    fits = {"x": posterity.fit("y ~ x", table), "both": posterity.fit("y ~ x + w", table)}
    assert [fit.model.rows.n for fit in fits.values()] == [150, 149]
    with pytest.raises(posterity.InputError, match="different rows"):
        posterity.compare(fits)

    model, own = on_common_rows({name: fit.model for name, fit in fits.items()})["x"], fits["x"]
    posterior = sample_posterior(model, own.sampling, own.seed)
    fits["x"] = Fit(model, posterior, own.sampling, own.summary_spec, own.seed)
    found = posterity.compare(fits, common_rows=True)
    assert found.models["x"]["elpd"] == posterity.fit("y ~ x", table.dropna()).loo().elpd
    assert "149 observations that they have in common" in found.notes[0]


def test_slopes_by_a_reversed_factor_keep_their_labels():
    truth = {"c": 30, "b": 20, "a": 10}
    table = TABLE.assign(y=TABLE.y + TABLE.x * (TABLE.g.map(truth) - 1))
    found = posterity.fit("y ~ x * g", table, factors={"g": {"levels": list(truth)}}).slopes(
        "x", by="g"
    )
    assert list(found.g) == list(truth)
    assert_allclose(found["mean"], list(truth.values()), atol=0.5)


@pytest.mark.parametrize("family", ["cumulative", "acat(probit)"])
def test_ordinal_comparisons_sum_to_zero_in_every_draw(family):
    found = posterity.fit("rating ~ g + x", TABLE, family=family).comparisons("g")
    assert list(found.category) == list("4567") * 2
    assert_allclose(found.draws.reshape(-1, 2, 4).sum(axis=2), 0, atol=1e-12)
    assert found["upper"][0] < 0 < found["lower"][3]
