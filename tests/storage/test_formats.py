"""Every release opens the stores of every earlier format. make_sample_store.py made them."""

import tarfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

import posterity
from posterity.cli.main import posterity as commands
from posterity.storage.cleaning import collect_garbage
from posterity.storage.registry import find_run
from posterity.storage.runs import new_run_key, save_run
from posterity.storage.sql import select
from posterity.storage.store import FORMAT, Store


@pytest.fixture(params=range(1, FORMAT + 1))
def store(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format_{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return Store(tmp_path / "store")


def test_a_published_fit_answers_new_questions(store):
    results = posterity.load("study@final", store=store.location)
    fit, stored = results.models["dose"], results.document["models"]["dose"]["parameters"]
    assert fit.summary()["mean"].to_dict() == pytest.approx(
        {k: v["mean"] for k, v in stored.items()}
    )
    assert fit.hypothesis("`dose<5` > 0").draws.mean() == pytest.approx(stored["b_dose<5"]["mean"])
    assert (
        results.anova["doses"].results()["models"] == results.document["anova"]["doses"]["models"]
    )
    assert Path(results.report).is_relative_to(store.location)


@pytest.mark.parametrize("arguments", [["runs"], ["show", "study@1"]])
def test_its_history_is_shown(store, arguments):
    result = CliRunner().invoke(commands, [*arguments, "--store", store.location])
    assert result.exit_code == 0, result.output
    assert posterity.load("study@1", store=store.location).id in result.stdout


def test_its_draws_agree_with_its_summaries(store):
    query = "select mean, avg(value) from parameters join draws using (model, parameter) group by 1"
    stored, computed = zip(*select(store, query)[1], strict=True)
    assert len(stored) == 9
    assert computed == pytest.approx(stored)


def test_gc_takes_nothing_from_it(store):
    assert not collect_garbage(store)


@pytest.mark.slow
def test_reproduce_names_an_estimate_that_a_refit_does_not_give(store):
    run = find_run(store, "study@final")
    document = run.document()
    document["models"]["dose"]["parameters"]["sigma"]["mean"] += 1
    key = new_run_key("study", datetime.now(UTC))
    altered = save_run(store, key, document, {}, run.manifest.about)
    result = CliRunner().invoke(commands, ["reproduce", altered.id, "--store", store.location])
    assert result.exit_code == 1
    assert "is not reproduced" in result.stdout
    assert "dose, sigma: was" in result.stdout
