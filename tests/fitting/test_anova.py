import json

import pandas as pd
import pytest

import posterity
from posterity.errors import InputError
from posterity.fitting.anova import Anova
from tests.support.anova import crossed

FORMULA = "y ~ A * B + (1 | ID)"
TABLE = crossed({"A": 2, "B": 3, "ID": 8}, {"A": 2, "ID": 1})


@pytest.fixture(scope="module")
def result():
    return posterity.anova(FORMULA, TABLE)


def test_the_document_is_strict_json_and_names_no_group(result):
    text = json.dumps(result.results(), allow_nan=False)
    document = json.loads(text)
    assert (document["n"], document["random"], document["balanced"]) == (48, ["ID"], True)
    log_bfs = [model["log_bf"] for model in document["models"]]
    assert log_bfs == sorted(log_bfs, reverse=True)
    assert (
        list(document["inclusion"])
        == [t["term"] for t in document["classical"]]
        == ["A", "B", "A:B"]
    )
    assert document["parameters"]["B[B2]"]["meaning"].startswith("the mean at B = B2, less")
    assert document["diagnostics"]["ok"]
    assert "ID1" not in text


def test_stored_parts_restore_everything_without_computing(result):
    draws, document = result.to_parts()
    restored = Anova.from_parts(result.design, result.summary_spec, result.seed, draws, document)
    assert restored.results() == document
    assert repr(restored) == repr(result)
    pd.testing.assert_frame_equal(restored.summary(), result.summary())
    assert restored.draws is draws
    assert not {"_sample", "_bayes_factors", "_classical"} & set(vars(restored))


def test_only_the_bayes_factors_are_computed_at_once():
    assert not {"_sample", "_classical", "draws"} & set(vars(posterity.anova(FORMULA, TABLE)))


def test_it_prints_with_its_advice_and_escapes_html():
    table = TABLE.rename(columns={"A": "<b>"})
    result = posterity.anova("y ~ `<b>` + (1 | ID)", table)
    assert "Add `(1 | ID:<b>)`" in repr(result)
    assert "Log Bayes factors against (1 | ID) alone" in repr(result)
    assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize("kind", ["models", "effects", "robustness"])
def test_plots(kind):
    assert posterity.anova(FORMULA, TABLE).plot(kind).axes[0].has_data()


def test_keywords_are_the_analysis_files_keys():
    table = TABLE.assign(A=TABLE["A"].str[1].astype(int), y=TABLE["y"].mask(TABLE.index == 0, 99))
    result = posterity.anova(
        "y ~ A", table, factors={"A": {}}, missing=["99"], summary={"probability": 0.5}
    )
    row = result.summary().loc["A[2]"]
    assert (row["upper"] - row["lower"]) / row["sd"] == pytest.approx(1.35, abs=0.1)
    assert result.results()["missing"] == {"y": 1}


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"models": "tops"}, "top"), ({"scales": {"fixd": 1}}, "fixed"), ({"seed": -1}, "seed")],
)
def test_bad_keywords_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        posterity.anova(FORMULA, TABLE, **keys)
