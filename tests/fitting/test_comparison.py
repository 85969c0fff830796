import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import posterity
from posterity.errors import InputError
from posterity.fitting.comparable import comparison_groups, on_common_rows
from posterity.fitting.verdict import reach_verdict
from tests.support.known_fits import known_fit, model_of, posterior_of, study

TABLE = study()


def mean_draws(y, weights=None):
    """The exact posterior of a normal mean, given a flat prior and a residual SD of 1."""
    count = len(y) if weights is None else weights.sum()
    mean = np.random.default_rng(0).normal(np.average(y, weights=weights), count**-0.5, 2000)
    return {"b_Intercept": mean, "sigma": 1}


def mean_fit(table, formula="y ~ 1", **values):
    return known_fit(formula, table, mean_draws(table.y) | values)


def exact_sampler(model, sampling, seed):
    return posterior_of(model, mean_draws(model.responses[0].y, model.rows.weights))


def row(elpd_diff=0.0, se_diff=0.0, high_k=0, ok=True):
    return {"elpd_diff": elpd_diff, "se_diff": se_diff, "high_k": high_k, "ok": ok}


@pytest.mark.parametrize(
    ("others", "status", "words"),
    [
        ([row(-4.1, 2)], "decisive", "`a` predicts best"),
        ([row(-4, 0.1)], "inconclusive", "not clearly better than `b`"),
        ([row(-10, 5)], "inconclusive", "10.0 (SE 5.0)"),
        ([row(-5, 1), row(-20, 15)], "inconclusive", "is clearly better than `b`"),
        ([row(-90, 1, high_k=26)], "unreliable", "LOO cannot tell"),
        ([row(-90, 1, high_k=1)], "unreliable", "exact refit of `b` failed"),
        ([row(-90, 1, ok=False)], "unreliable", "diagnostics failed for `b`"),
    ],
)
def test_a_winner_needs_a_clear_and_trusted_lead_over_every_other(others, status, words):
    verdict = reach_verdict(dict(zip("abc", [row(), *others], strict=False)))
    assert (verdict.status, verdict.winner) == (status, "a" if status == "decisive" else None)
    assert words in verdict.text


def test_differences_pair_observations_across_unlike_cells():
    table = study(200).round({"y": 0})
    fits = {"<a>": mean_fit(table), "line": mean_fit(table, "y ~ x", b_x=1)}
    each = [fit.loo().pointwise[fit.model.rows.cell_of] for fit in fits.values()]
    gaps = each[0] - each[1]
    found = posterity.compare(fits)
    assert (found.best, found.winner, list(found.table.index)) == ("line", "line", ["line", "<a>"])
    expected = [gaps.sum(), np.sqrt(len(gaps) * gaps.var(ddof=1))]
    assert list(found.table.loc["<a>", ["elpd_diff", "se_diff"]]) == pytest.approx(expected)
    assert list(found.table[["weight", "waic_weight"]].sum()) == pytest.approx([1, 1])
    assert json.loads(json.dumps(found.results(), allow_nan=False)) == found.results()
    assert "<a>" not in found._repr_html_()
    assert found.plot().axes


def test_one_refit_leaves_out_one_observation_and_serves_its_cell():
    y = np.append(np.linspace(-1, 1, 8), [40, 40])
    fit, refits = mean_fit(pd.DataFrame({"y": y})), []

    def sampler(model, *settings):
        refits.append(model.rows.n)
        return exact_sampler(model, *settings)

    doubtful = len(fit.loo().doubtful_cells)
    found = posterity.compare({"a": fit, "b": fit}, sampler=sampler)
    assert refits == [9] * 2 * doubtful
    assert (found.models["a"]["refitted"], found.models["a"]["high_k"]) == (doubtful + 1, 0)
    assert found.status == "inconclusive"


@pytest.mark.parametrize(("rows", "status"), [(25, "inconclusive"), (26, "unreliable")])
def test_refits_stop_at_their_limit(rows, status):
    table = pd.DataFrame({"y": np.linspace(-1, 1, rows)})
    vague = np.random.default_rng(0).normal(0, 5, 2000)
    fit = mean_fit(table, b_Intercept=vague)
    found = posterity.compare({"vague": fit, "exact": mean_fit(table)}, sampler=exact_sampler)
    assert found.status == status
    if rows == 25:
        exact = stats.norm.logpdf(table.y, (table.y.sum() - table.y) / 24, np.sqrt(1 + 1 / 24))
        assert found.models["vague"]["elpd"] == pytest.approx(exact.sum(), abs=0.05)


def test_a_refit_that_fails_its_diagnostics_is_not_used():
    def failing(*arguments):
        posterior = exact_sampler(*arguments)
        return replace(posterior, diagnostics=replace(posterior.diagnostics, ok=False))

    fit = mean_fit(pd.DataFrame({"y": [0, 1, 2, 40]}))
    assert posterity.compare({"a": fit, "b": fit}, sampler=failing).status == "unreliable"


def test_models_are_ranked_only_with_their_like():
    asked = {
        "a": ("count ~ 1", "gaussian"),
        "b": ("count ~ 1", "lognormal"),
        "c": ("count ~ 1", "poisson"),
        "d": ("count ~ 1", "cumulative"),
        "e": ("log(count) ~ 1", "gaussian"),
        "f": (["y ~ x", "w ~ 1"], "gaussian"),
        "g": (["w ~ x", "y ~ x"], "gaussian"),
    }
    models = {name: model_of(f, TABLE, family=family) for name, (f, family) in asked.items()}
    assert comparison_groups(models) == {
        "count (continuous)": ["a", "b"],
        "count (discrete)": ["c", "d"],
        "w, y": ["f", "g"],
    }


def without(row, column):
    return TABLE.assign(count=TABLE["count"].mask(TABLE.index < 2, 5)).assign(
        **{column: TABLE[column].mask(TABLE.index == row)}
    )


@pytest.mark.parametrize(
    ("formula", "table", "family", "message"),
    [
        ("log(count) ~ x", without(0, "x"), "gaussian", "use the lognormal family"),
        ("count ~ x", without(0, "x"), "poisson", "a density and the other a probability"),
        ("count ~ 1", without(0, "x"), "gaussian", "different rows"),
        ("count ~ w", without(1, "w"), "gaussian", "different rows"),
        ("count ~ x", without(0, "x").assign(count=TABLE.y), "gaussian", "different rows"),
    ],
)
def test_unlike_fits_are_refused(formula, table, family, message):
    fits = {
        "a": known_fit("count ~ x", without(0, "x")),
        "b": known_fit(formula, table, family=family),
    }
    with pytest.raises(InputError, match=message):
        posterity.compare(fits)


def test_rows_dropped_beforehand_are_the_same_rows():
    table = without(3, "x")
    fits = {"a": mean_fit(table, "y ~ x", b_x=1), "b": mean_fit(table.dropna())}
    assert posterity.compare(fits).n == len(TABLE) - 1


def test_only_models_with_further_rows_are_rebuilt():
    table = without(3, "w")
    models = {"a": model_of("y ~ x", table), "b": model_of("y ~ x + w", table)}
    common = on_common_rows(models)
    assert common["b"] is models["b"]
    assert common["a"].rows.cell_of.index.equals(models["b"].rows.cell_of.index)


@pytest.mark.parametrize("given", [{}, {"a": 1, "b": 2}, []])
def test_compare_says_what_it_takes(given):
    with pytest.raises(InputError, match="two fits or more"):
        posterity.compare(given)
