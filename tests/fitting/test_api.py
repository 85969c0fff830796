import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

import posterity
from posterity.fitting.refits import refitted_loos
from posterity.fitting.sampling import sample_posterior
from tests.support.known_fits import study

TABLE = study()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"prior": {}}, "no keyword `prior`. Did you mean `priors`"),
        ({"sampling": {"chain": 2}}, "sampling.chain: .*`chains`"),
        ({"hypotheses": {"h": "z > 0"}}, "hypotheses.h"),
        ({"bayes_factors": True}, "prior"),
    ],
)
def test_mistakes_are_refused(keys, message):
    with pytest.raises(posterity.InputError, match=message):
        posterity.fit("y ~ x", TABLE, **keys)


@pytest.mark.slow
def test_a_frame_arrow_and_a_path_give_the_same_draws(tmp_path):
    TABLE.to_parquet(tmp_path / "study.parquet")
    first = posterity.fit("y ~ x + g", TABLE).draws
    for table in (pa.table(TABLE), tmp_path / "study.parquet"):
        assert posterity.fit("y ~ x + g", table).draws.equals(first)
    assert not posterity.fit("y ~ x + g", TABLE, seed=2).draws.equals(first)


@pytest.mark.slow
def test_keywords_are_the_analysis_files_keys():
    fit = posterity.fit(
        "y ~ g",
        TABLE.assign(y=TABLE.y.mask(TABLE.index == 0, 9999)),
        query="select *, 2 as n from source",
        counts="n",
        missing=["9999"],
        factors={"g": {"levels": ["c", "b", "a"]}},
        summary={"probability": 0.5},
        sampling={"chains": 2},
    )
    assert (fit.model.rows.n, fit.model.rows.dropped, fit.draws[".chain"].max()) == (118, 2, 2)
    assert fit.summary().loc["b_ga", "lower"] == pytest.approx(fit.draws.b_ga.quantile(0.25))


@pytest.mark.slow
def test_residuals_can_be_assigned_to_the_frame_that_was_fitted():
    table = TABLE.reindex(range(-1, len(TABLE))).sample(frac=1, random_state=0)
    assert table.assign(seen=posterity.fit("y ~ x", table).residuals().observed).seen.equals(
        table.y
    )


@pytest.mark.slow
def test_failed_diagnostics_warn():
    with pytest.warns(UserWarning, match="failed its diagnostics"):
        fit = posterity.fit("y ~ x", TABLE, sampling={"draws": 10})
    assert "failed its diagnostics" in repr(fit)


@pytest.mark.slow
def test_a_prior_far_from_the_data_is_called_out():
    fit = posterity.fit("y ~ 1", TABLE, priors={"Intercept": "normal(50, 1)"})
    assert fit.sensitivity().parameters["b_Intercept"]["diagnosis"] == "prior-data conflict"
    assert "normal(50, 1) on `b_Intercept`" in fit.results()["warnings"][0]
    assert posterity.fit("y ~ x + g", TABLE).results()["warnings"] == []


@pytest.mark.slow
def test_a_levels_only_row_is_refitted_to_its_prior_predictive_density():
    table = pd.DataFrame({"g": list("abcdef"), "y": np.arange(6.0)})
    priors = {"b": "normal(0, 8)", "sigma": "uniform(0.99, 1.01)"}
    fit = posterity.fit("y ~ 0 + g", table, priors=priors)
    doubtful = fit.loo().doubtful_cells
    refitted = refitted_loos({"a": fit}, sample_posterior)["a"]
    assert refitted.results()["refitted"] == len(doubtful) > 0
    exact = stats.norm.logpdf(table.y[doubtful], 0, np.hypot(8, 1))
    assert refitted.pointwise[doubtful] == pytest.approx(exact, abs=0.3)


@pytest.mark.slow
def test_bayes_factors_between_models_agree_with_the_point_hypothesis():
    null = posterity.fit("y ~ x", TABLE, priors={"b": "normal(0, 1)"}, bayes_factors=True)
    full = posterity.fit("y ~ x + w", TABLE, priors={"b": "normal(0, 1)"}, bayes_factors=True)
    log_bf = posterity.compare({"null": null, "full": full}).table.log_bf
    expected = np.log(full.hypothesis("w = 0").bf10)
    assert log_bf["full"] - log_bf["null"] == pytest.approx(expected, abs=0.1)


@pytest.mark.slow
def test_fitting_and_comparing_load_no_services():
    script = """
import sys, pandas, posterity
fit = posterity.fit("y ~ 1", pandas.DataFrame({"y": range(30)}))
fit.summary()
print(sorted({"arviz_stats", "matplotlib"} & set(sys.modules)))
posterity.compare({"a": fit, "b": fit})
print(sorted({"mlflow", "prefect"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "[]",
        "[]",
    ]
