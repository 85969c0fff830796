"""Commands that start no service: their help, and their refusals."""

import json

import click
import pytest
from click.testing import CliRunner

from posterity.cli.main import posterity
from tests.support.stores import add_run, new_store
from tests.support.study import ANALYSIS, PLANTED_NAME, write_study


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("POSTERITY_STORE", "store")
    return lambda *arguments: CliRunner().invoke(posterity, arguments, catch_exceptions=False)


@pytest.mark.parametrize("name", posterity.list_commands(click.Context(posterity)))
def test_each_commands_help_has_an_example(invoke, name):
    assert f"posterity {name}" in invoke(name, "--help").stdout.partition("Example")[2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("priors =", "prior =", ["line 17", "models.age.prior", "`priors`"]),
        ("y ~ age", "y ~ aeg", ["models.age", "`aeg`", "`age`"]),
        ("y ~ age", "y ~ age +", ["models.age", "^"]),
        ("normal(0, 1)", "nromal(0, 1)", ["models.age", "priors.b", "`normal`"]),
        ('"treatment"', '{ up = "hgih ~ none" }', ["dose", "`hgih`"]),
        ("Intercept > 0", "Intrecept > 0", ["models.dose", "rises", "Intercept`"]),
        ("seed = 1", "bayes_factors = true", ["models.dose", "prior"]),
        ("study.csv", "absent.csv", ["absent.csv"]),
    ],
)
def test_a_mistake_in_any_file_is_refused_before_anything_starts(
    invoke, tmp_path, old, new, message
):
    write_study(tmp_path)
    (tmp_path / "wrong.toml").write_text(ANALYSIS.replace(old, new))
    result = invoke("run", "study.toml", "wrong.toml", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert [part for part in ["wrong.toml", *message] if part not in result.stderr] == []
    assert not (tmp_path / "store").exists()


def test_check_describes_the_models_and_stores_nothing(invoke, tmp_path):
    write_study(tmp_path)
    document = json.loads(invoke("check", "study.toml", "--json").stdout)
    assert document["models"]["age"]["parameters"]["b_age"]["prior"] == "normal(0, 1)"
    shown = invoke("check", "study.toml").stdout
    assert "very high" in shown
    assert PLANTED_NAME not in shown
    assert not (tmp_path / "store").exists()


def test_runs_lists_the_newest_first(invoke, tmp_path):
    assert "No runs" in invoke("runs").stdout
    ids = [add_run(new_store(tmp_path), name).id for name in ("a", "b", "a")]
    assert [row["id"] for row in json.loads(invoke("runs", "--json").stdout)] == ids[::-1]
    shown = invoke("runs", "a", "--limit", "1").stdout
    assert [run_id in shown for run_id in ids] == [False, False, True]


def test_sql_prints_strict_json_and_a_table(invoke, tmp_path):
    add_run(new_store(tmp_path))
    query = "select parameter, mean, 'nan'::double as undefined from parameters"
    rows = json.loads(invoke("sql", query, "--json").stdout)
    assert rows == [{"parameter": "b_x<5", "mean": 1.0, "undefined": None}]
    assert "b_x<5" in invoke("sql", query).stdout


def test_sql_loses_no_column_and_no_number_to_json(invoke):
    assert json.loads(invoke("sql", "select 0.5 as half", "--json").stdout) == [{"half": 0.5}]
    result = invoke("sql", "select 1 as mean, 2 as mean", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "`mean`" in result.stderr
