import json
import tomllib
from importlib.resources import files
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from posterity.cli import main
from posterity.spec.schema import SCHEMA_FILE


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def posterity(*arguments):
    return CliRunner().invoke(main.posterity, arguments)


def design(**levels):
    return pd.DataFrame(product(*levels.values()), columns=list(levels))


def noise(frame):
    return np.random.default_rng(1).normal(size=len(frame))


def drafted(frame):
    """Return what `init` writes for a table, and what `check` then says."""
    frame.to_csv("study.csv", index=False)
    assert posterity("init", "study.csv").exit_code == 0
    checked = posterity("check", "study.toml", "--json")
    assert checked.exit_code == 0
    return tomllib.loads(Path("study.toml").read_text(encoding="utf-8")), json.loads(checked.stdout)


def test_repeated_measures_get_their_random_slopes():
    frame = design(ID=range(8), A=["a1", "a2"], B=["b1", "b2", "b3"])
    frame["arm"] = np.where(frame["ID"] % 2, "treated", "control")
    analysis, checked = drafted(frame.assign(y=noise(frame)))
    assert analysis["anova"]["factors"]["formula"] == (
        "y ~ A * B * arm + (1 | ID) + (1 | ID:A) + (1 | ID:B)"
    )
    assert checked["anova"]["factors"]["notes"] == []
    assert sorted(path.name for path in Path().iterdir()) == ["study.csv", "study.toml"]


def test_slopes_that_are_the_residual_are_left_out():
    frame = design(subject=range(8), condition=[1, 2, 3])
    analysis, _ = drafted(frame.assign(time=noise(frame)))
    assert analysis["factors"]["condition"]["levels"] == ["1", "2", "3"]
    assert analysis["anova"]["factors"]["formula"] == "time ~ condition + (1 | subject)"


@pytest.mark.parametrize(
    ("response", "cells", "family"),
    [
        ("rating", [1, 2, 3, 4, 5], "cumulative(logit)"),
        ("correct", [0, 1, 1, 0, 1], "bernoulli"),
        ("outcome", ["alive", "dead", "alive", "dead", "dead"], "bernoulli"),
        ("count", [0, 1, 5, 30, 2], "negbinomial"),
        ("rt", [411, 415, 412, 419, 417], "gaussian"),
    ],
)
def test_the_family_suits_the_response(response, cells, family):
    analysis, _ = drafted(pd.DataFrame({response: cells * 4, "arm": ["a", "b"] * 10}))
    main_model = analysis["models"]["main"]
    assert (main_model["formula"], main_model["family"]) == (f"{response} ~ arm", family)


def test_a_rating_in_words_is_the_response_and_is_put_in_order():
    answers = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
    frame = design(trust=answers, dose=["none", "low", "high"], take=range(2))
    analysis, _ = drafted(frame.drop(columns="take").assign(age=40 + noise(frame)))
    assert analysis["models"]["main"]["formula"] == "trust ~ dose + age"
    assert analysis["models"]["main"]["family"] == "cumulative(logit)"
    assert analysis["factors"]["trust"]["levels"] == answers
    assert analysis["factors"]["dose"]["levels"] == ["none", "low", "high"]


def test_words_of_unknown_order_are_never_taken_for_an_ordinal_response():
    frame = design(outcome=["good", "poor", "refused"], take=range(4))
    analysis, _ = drafted(frame.drop(columns="take").assign(age=40 + noise(frame)))
    assert analysis["models"]["main"]["family"] == "gaussian"


def test_a_table_of_frequencies_gets_counts():
    analysis, checked = drafted(design(arm="ab", grade=[1, 2, 3]).assign(n=[5, 9, 2, 3, 8, 7]))
    assert analysis["data"]["counts"] == "n"
    assert checked["models"]["main"]["n"] == 34


def test_row_numbers_do_not_hide_a_table_of_frequencies():
    frame = design(arm="abcd", grade=[1, 2, 3, 4]).assign(Freq=[5, 9, 2, 3] * 4)
    analysis, _ = drafted(frame.reset_index(names="rownames"))
    assert analysis["data"]["counts"] == "Freq"


def test_awkward_names_and_levels_are_quoted():
    frame = design(**{'a "b"\n[c]`': ['x"\\', "<b>y</b>"], "take": range(20)})
    analysis, _ = drafted(frame.drop(columns="take").assign(**{"time (ms)": noise(frame)}))
    assert analysis["models"]["main"]["formula"] == '`time (ms)` ~ `a "b"\n[c]```'


def test_names_and_unclear_columns_stay_out_of_the_file():
    frame = pd.DataFrame({"name": [f"Ann {i}" for i in range(10)], "age": ["4o", *range(9)]})
    frame["contact"] = [f"ann{i}@example.org" for i in range(10)]
    analysis, _ = drafted(frame.assign(y=noise(frame)))
    text = Path("study.toml").read_text(encoding="utf-8")
    assert analysis["models"]["main"]["formula"] == "y ~ 1"
    assert text.startswith(f"#:schema {SCHEMA_FILE.as_uri()}\n")
    assert "`age`" in text
    assert not any(cell in text for cell in ("Ann 1", "ann1", "4o"))


def test_options_settle_an_ambiguous_file():
    Path("my study (2).csv").write_bytes("Größe;x\n1,5;1\n2,5;9999\n4;3\n".encode("cp1252"))
    refused = posterity("init", "my study (2).csv")
    assert refused.exit_code == 2
    assert "--help" in refused.stderr
    posterity("init", "my study (2).csv", "--encoding", "cp1252", "--missing", "9999")
    assert posterity("check", "my_study_2.toml").exit_code == 0


def test_an_example_is_copied_with_its_data():
    assert posterity("init", "--example", "trial").exit_code == 0
    for name in ("trial.toml", "trial.csv"):
        assert Path(name).read_bytes() == (files("posterity.examples") / name).read_bytes()


@pytest.mark.parametrize("existing", ["trial.toml", "trial.csv"])
def test_an_example_overwrites_nothing_and_leaves_nothing_half_done(existing):
    Path(existing).write_text("mine")
    assert posterity("init", "--example", "trial").exit_code == 2
    assert {path.name: path.read_text() for path in Path().iterdir()} == {existing: "mine"}


def test_a_draft_overwrites_nothing():
    Path("study.csv").write_text("y\n1.5\n2\n4\n")
    Path("study.toml").write_text("mine")
    assert "exists already" in posterity("init", "study.csv").stderr
    assert Path("study.toml").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "either DATA or"),
        (("a.csv", "--example", "trial"), "either DATA or"),
        (("--example", "trail"), "Did you mean `trial`"),
        (("absent.csv",), "no such file"),
    ],
)
def test_a_wrong_call_is_refused(arguments, message):
    refused = posterity("init", *arguments)
    assert refused.exit_code == 2
    assert message in refused.stderr
