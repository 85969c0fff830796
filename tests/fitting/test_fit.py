import json
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from posterity.posterior.summary import SUMMARY
from tests.support.known_fits import known_fit, study

TABLE = study(30).assign(n=np.arange(30) % 3 + 1)
NEAR_TRUTH = {"b_Intercept": np.random.default_rng(0).normal(5, 0.1, 2000), "sigma": 1.3}
ANSWERS = {
    "fit": lambda fit: fit,
    "summary": lambda fit: fit.summary(),
    "hypothesis": lambda fit: fit.hypothesis("`g<b>` > 0"),
    "predictions": lambda fit: fit.predictions("g"),
    "predict": lambda fit: fit.predict(pd.DataFrame({"g": ["<b>"]}, index=["<b>"])),
    "residuals": lambda fit: fit.residuals(),
    "loo": lambda fit: fit.loo(),
    "waic": lambda fit: fit.waic(),
    "sensitivity": lambda fit: fit.sensitivity(),
}


@pytest.fixture(scope="module")
def marked_up():
    return known_fit("y ~ g", TABLE.replace({"g": {"a": "1", "b": "<b>"}}), NEAR_TRUTH)


@pytest.mark.parametrize("answer", ANSWERS)
def test_every_answer_prints_safely_plots_and_pickles(marked_up, answer):
    found = ANSWERS[answer](marked_up)
    assert "<b>" not in found._repr_html_()
    assert ("&lt;b&gt;" in found._repr_html_()) == (answer not in ("residuals", "loo", "waic"))
    assert "..." not in repr(found)
    copy = pickle.loads(pickle.dumps(found))
    assert repr(copy) == repr(found)
    assert isinstance(copy.plot(), Figure)


def test_the_summary_is_a_dataframe_that_can_be_changed_freely(marked_up):
    summary = marked_up.summary()
    assert set(summary) == {*SUMMARY, "rhat", "ess_bulk", "ess_tail", "mcse", "meaning"}
    assert type(summary[["mean"]]) is pd.DataFrame
    summary["mean"] = 0.0
    assert marked_up.summary().loc["b_Intercept", "mean"] == pytest.approx(5, abs=0.01)


def test_results_are_strict_json_with_every_question_answered():
    effects = {"e": {"type": "comparisons", "variable": "g", "at": {"x": [1]}}}
    fit = known_fit(
        "rating ~ g + x", TABLE, family="cumulative", hypotheses={"h": "x > -9"}, effects=effects
    )
    results = fit.results()
    assert json.loads(json.dumps(results, allow_nan=False)) == results
    assert results["parameters"]["b_x"]["mean"] == pytest.approx(fit.draws.b_x.mean())
    assert results["hypotheses"]["h"]["prob"] == 1
    labels = [(row["at"], row["contrast"], row["category"]) for row in results["effects"]["e"]]
    assert labels == [({"x": 1}, pair, k) for pair in ("b - a", "c - a") for k in "4567"]


def test_waic_counts_every_observation():
    values = stats.norm.logpdf(TABLE.y.repeat(TABLE.n), NEAR_TRUTH["b_Intercept"][:, None], 1.3)
    penalty = values.var(axis=0, ddof=1)
    pointwise = np.log(np.exp(values).mean(axis=0)) - penalty
    found = known_fit("y ~ 1", TABLE, NEAR_TRUTH, counts="n").waic()
    expected = pointwise.sum(), np.sqrt(60 * pointwise.var(ddof=1)), penalty.sum()
    assert (found.elpd, found.se, found.p) == pytest.approx(expected)
