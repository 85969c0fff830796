"""The commands as a user runs them, on the embedded Prefect and MLflow."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pandas as pd
import psutil
import pytest

import posterity
from drills.bench import wait_for
from posterity.storage.leases import live_claims
from posterity.storage.runs import list_runs
from posterity.storage.store import Store
from tests.support.study import (
    ANALYSIS,
    PLANTED_NAME,
    command,
    own_environment,
    start,
    study_rows,
    write_study,
)

pytestmark = pytest.mark.slow

WITH_ANOVA = ANALYSIS + '[anova.doses]\nformula = "y ~ dose"\n'
ANOVA_ONLY = ANALYSIS.partition("[models")[0] + '[anova.doses]\nformula = "y ~ dose"\n'


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Two runs at once on one new store, whose path needs quoting in a database's URL."""
    folder = tmp_path_factory.mktemp("original") / "étude 100%"
    folder.mkdir()
    write_study(folder, WITH_ANOVA)
    with start(folder, "run", "study.toml", "--json") as rival:
        document, log = command(folder, "run", "study.toml")
        output, rivals_log = rival.communicate()
    assert rival.returncode == 0, rivals_log
    documents = sorted([document, json.loads(output)], key=lambda found: found["run"]["reused"])
    return folder, documents, log + rivals_log


@pytest.fixture
def first(original, tmp_path):
    """The results of a first run, whose study and store are in `tmp_path`."""
    shutil.copytree(original[0], tmp_path, dirs_exist_ok=True)
    return original[1][0]


@pytest.fixture
def mlflow(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.chdir(tmp_path)
    from mlflow import MlflowClient

    uri = f"sqlite:///{tmp_path}/.posterity/mlflow.db"
    return lambda: MlflowClient(uri, uri)


def tracked(client):
    experiment = client.get_experiment_by_name("study").experiment_id
    return {run.info.run_name: run for run in client.search_runs([experiment])}


def prefect_states(folder, table):
    with closing(sqlite3.connect(folder / ".posterity" / "prefect.db")) as connection:
        return dict(connection.execute(f"select name, state_type from {table}"))


def test_runs_of_one_analysis_at_once_record_one_run(original):
    folder, (made, reused), _ = original
    assert (made["run"]["reused"], reused["run"]["reused"]) == (False, True)
    assert [run.id for run in list_runs(Store(folder / ".posterity"))] == [reused["run"]["id"]]
    assert {path.name for path in folder.iterdir()} == {".posterity", "study.csv", "study.toml"}
    assert Path(made["run"]["report"]).read_text().startswith("<!")


def test_prefect_records_every_task(first, tmp_path):
    steps = [f"{step['step']} {step['subject']}" for step in first["provenance"]["steps"]]
    states = prefect_states(tmp_path, "task_run")
    assert {name.partition("-")[0] for name in states} == {
        *steps,
        "compile_stan",
        "report",
        "track",
    }
    assert set(states.values()) == {"COMPLETED"}
    assert prefect_states(tmp_path, "flow_run") == {f"study {first['run']['id']}": "COMPLETED"}


def test_mlflow_has_a_child_run_for_each_model_and_anova(first, mlflow):
    runs = tracked(mlflow())
    parent = runs.pop(first["run"]["id"])
    assert set(runs) == {"dose", "age", "doses"}
    assert {run.data.tags["mlflow.parentRunId"] for run in runs.values()} == {parent.info.run_id}
    assert {run.info.status for run in [parent, *runs.values()]} == {"FINISHED"}
    logged, results = runs["dose"].data, first["models"]["dose"]
    assert logged.params["formula"] == "y ~ dose"
    assert logged.metrics["loo_elpd"] == results["loo"]["elpd"]
    assert logged.metrics["max_rhat"] == results["diagnostics"]["max_rhat"]
    [key] = [tag.removeprefix("label/") for tag in logged.tags if tag.startswith("label/estimate")]
    assert logged.tags[f"label/{key}"] == "b_dose<5"
    assert logged.metrics[f"{key}/mean"] == results["parameters"]["b_dose<5"]["mean"]


def test_an_unused_column_reaches_no_log_and_no_file(original):
    folder, _, log = original
    assert PLANTED_NAME not in log
    for file in (folder / ".posterity").rglob("*.*"):
        if file.suffix == ".parquet":
            assert "patient" not in pd.read_parquet(file)
        assert PLANTED_NAME.encode() not in file.read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [("run", "study.toml"), ("check", "study.toml"), ("runs",), ("show", "study@latest")],
)
def test_quick_commands_import_nothing_heavy_and_write_nothing(first, tmp_path, arguments):
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    _, log = command(tmp_path, *arguments, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & {"prefect", "mlflow", "matplotlib", "cmdstanpy", "arviz_stats"}
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_a_loaded_fit_is_the_one_that_python_would_make(first, tmp_path):
    results = posterity.run(tmp_path / "study.toml", store=tmp_path / ".posterity")
    fresh = posterity.fit("y ~ age", study_rows(), priors={"b": "normal(0, 1)"}, seed=1)
    pd.testing.assert_frame_equal(results.models["age"].summary(), fresh.summary())
    assert results.id == first["run"]["id"]
    assert results.report in repr(results)
    assert results.plot().axes
    with pytest.raises(KeyError, match="Did you mean `dose`"):
        results.models["does"]


def test_published_versions_reach_mlflow_and_survive_cleaning(first, tmp_path, mlflow):
    arguments = "publish", "study@latest", "--alias", "final"
    with start(tmp_path, *arguments) as rival:
        command(tmp_path, *arguments)
        rival.communicate()
    client = mlflow()
    registered = client.search_model_versions("name = 'study'")
    assert {int(v.version): v.tags["posterity.version"] for v in registered} == {1: "1", 2: "2"}
    assert int(client.get_model_version_by_alias("study", "final").version) == 2
    assert len(tracked(client)) == 4
    command(tmp_path, "forget", "study@final", status=2)
    assert command(tmp_path, "gc")[0]["artifacts"] == []


def test_a_forgotten_run_leaves_the_store_and_mlflow(first, tmp_path, mlflow):
    command(tmp_path, "forget", first["run"]["id"][:6])
    assert first["provenance"]["snapshot"] in command(tmp_path, "gc")[0]["artifacts"]
    assert not list(tmp_path.rglob("*.parquet"))
    assert not tracked(mlflow())


def test_reproduce_needs_neither_the_source_nor_the_stored_fits(first, tmp_path):
    (tmp_path / "study.csv").unlink()
    shutil.rmtree(tmp_path / ".posterity" / "fits")
    verdict, _ = command(tmp_path, "reproduce", "study@latest")
    assert (verdict["reproduced"], verdict["moved"]) == (True, [])
    assert verdict["compared"] > len(first["models"]["dose"]["parameters"])


def test_results_wait_in_the_store_while_mlflow_is_down(tmp_path, mlflow):
    write_study(tmp_path, ANALYSIS.partition("[models.age]")[0] + "[sampling]\ndraws = 10\n")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}"
        document, log = command(tmp_path, "run", "study.toml", status=3, MLFLOW_TRACKING_URI=uri)
    assert "MLflow: failed" in log
    assert "hunter2" not in log
    client = mlflow()
    back = client.tracking_uri
    again, _ = command(tmp_path, "run", "study.toml", status=3, MLFLOW_TRACKING_URI=back)
    assert (again["run"]["reused"], again["run"]["status"]) == (True, "unreliable")
    assert set(tracked(client)) == {document["run"]["id"], "dose"}


def test_open_hands_the_report_to_the_browser(first, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o755)
    document, _ = command(tmp_path, "run", "study.toml", "--open", BROWSER=str(browser))
    assert (tmp_path / "opened").read_text().strip() == Path(document["run"]["report"]).as_uri()


def listening(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            yield from (c.laddr for c in process.net_connections() if c.status == "LISTEN")


def sampling(process):
    with suppress(psutil.NoSuchProcess):
        return any("method=sample" in child.cmdline() for child in process.children(recursive=True))
    return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_every_sampler_and_the_private_server(tmp_path, number):
    write_study(tmp_path, ANALYSIS + "[sampling]\nwarmup = 100000\ndraws = 100000\n")
    with start(tmp_path, "run", "study.toml") as process:
        try:
            wait_for(lambda: sampling(psutil.Process(process.pid)), "a sampler")
            started = psutil.Process(process.pid).children(recursive=True)
            [(host, port)] = listening(started)
            stranger = httpx.post(
                f"http://{host}:{port}/api/flows/filter",
                headers={"Origin": "https://example.org"},
                trust_env=False,
                timeout=60,
            )
        finally:
            os.kill(process.pid, number)
        _, log = process.communicate()
    assert (host, stranger.status_code) == ("127.0.0.1", 401)
    assert "access-control-allow-origin" not in stranger.headers
    assert (process.returncode, "Traceback" in log) == (128 + number, False)
    assert not [p for p in started if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
    assert set(prefect_states(tmp_path, "flow_run").values()) == {"CANCELLED"}
    assert not {"RUNNING", "PENDING"} & set(prefect_states(tmp_path, "task_run").values())
    store = Store(tmp_path / ".posterity")
    assert not list_runs(store)
    assert not live_claims(store)


NOTEBOOK = """
import asyncio, os, pathlib, posterity

async def cell():
    before, file = dict(os.environ), pathlib.Path("study.toml")
    first = posterity.run(file)
    file.write_text(file.read_text().replace("seed = 1", "seed = 2"))
    assert posterity.run(file).id != first.id
    assert not [name for name in os.environ if "PREFECT" in name and name not in before]

asyncio.run(cell())
"""


def test_a_notebook_can_run_one_analysis_after_another(tmp_path):
    write_study(tmp_path, ANOVA_ONLY)
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", NOTEBOOK]
    done = subprocess.run(command, cwd=tmp_path, env=own_environment(), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr.decode()) == (0, b"", "")
    with closing(sqlite3.connect(tmp_path / ".posterity" / "prefect.db")) as connection:
        states = connection.execute("select state_type from task_run where name like 'track%'")
        assert states.fetchall() == [("COMPLETED",)] * 2
