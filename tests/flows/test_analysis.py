"""What the flow computes after each kind of change, and what it does when a step fails."""

import shutil
from datetime import UTC, datetime
from functools import partial

import pytest

from posterity.flows.embedded import prefect_server, service_environment
from posterity.stan import cache
from posterity.stan.conda import cache_directory
from posterity.steps.graph import first_steps
from posterity.steps.job import opened
from posterity.steps.painters import painters
from posterity.steps.plan import plan_file
from posterity.steps.reuse import unchanged_results
from posterity.steps.work import Workspace
from posterity.storage.registry import find_run
from posterity.storage.runs import id_of, new_run_key
from posterity.storage.store import Store
from posterity.storage.views import DRAWS
from tests.support.stores import file_of, new_store, truncate
from tests.support.study import ANALYSIS, study_rows, write_study

pytestmark = pytest.mark.slow

DATA = {"load data", "design data"}
DOSE = {"fit dose", "summarise dose", "figures dose", "compare y"}
AGE = {"fit age", "summarise age", "figures age", "compare y"}
ROWS = study_rows()

# Each change: text to replace in the analysis, the new rows, and the steps that must run.
CHANGES = {
    "nothing": (None, ROWS, None),
    "a comment": (("seed = 1", "seed = 1  # fixed"), ROWS, None),
    "an unused column": (None, ROWS.assign(patient="someone", site=1), None),
    "the order of rows": (None, ROWS[::-1], {"load data"}),
    "a value that one model uses": (None, ROWS.replace({"age": {ROWS.age[0]: 0.1}}), DATA | AGE),
    "a value that both use": (None, ROWS.replace({"y": {ROWS.y[0]: 3.0}}), DATA | DOSE | AGE),
    "a prior": (("normal(0, 1)", "normal(0, 2)"), ROWS, {"design data"} | AGE),
    "a formula": (("y ~ age", "y ~ age + dose"), ROWS, {"design data"} | AGE),
    "a contrast": (('"treatment"', '"sum"'), ROWS, {"design data"} | DOSE),
    "a hypothesis": (("> 0", "> 3"), ROWS, {"design data", "summarise dose", "figures dose"}),
    "a model's name": (("models.age", "models.years"), ROWS, {"design data", "compare y"}),
    "the seed": (("seed = 1", "seed = 2"), ROWS, {"design data"} | DOSE | AGE),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a folder's study through the flow, on one server for all tests."""
    home = new_store(tmp_path_factory.mktemp("server"))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PREFECT_API_URL", raising=False)
        with service_environment(home), prefect_server(home) as connection:
            from posterity.flows.supervision import connected, run_flow

            def run(folder):
                plan = plan_file(folder / "study.toml", new_store(folder))
                if document := unchanged_results(plan):
                    return document
                key = new_run_key("study", datetime.now(UTC))
                with connected(connection()), opened(Workspace(plan), key) as job:
                    run_flow(job)
                return find_run(plan.store, id_of(key)).document()

            yield run


@pytest.fixture(scope="module")
def original(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    write_study(folder)
    return folder, run(folder)


@pytest.fixture
def first(original, tmp_path):
    """The results of a first run, whose study and store are in `tmp_path`."""
    shutil.copytree(original[0], tmp_path, dirs_exist_ok=True)
    return original[1]


def computed(document):
    steps = document["provenance"]["steps"]
    return {f"{step['step']} {step['subject']}" for step in steps if not step["cached"]}


def programs():
    found = (cache_directory() / "programs").glob(f"*/{cache.PROGRAM.stem}")
    return {path: path.stat().st_mtime_ns for path in found}


def test_a_first_run_computes_everything(first):
    assert computed(first) == DATA | DOSE | AGE
    assert first["run"]["status"] == "ok"


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_reruns_exactly_what_it_decides(run, first, tmp_path, change):
    replacement, rows, expected = CHANGES[change]
    write_study(tmp_path, ANALYSIS.replace(*replacement) if replacement else ANALYSIS, rows)
    compiled = programs()
    second = run(tmp_path)
    assert computed(second) == (expected or set())
    assert (second["run"]["id"] == first["run"]["id"]) == (expected is None)
    for name, model in second["models"].items():
        assert model["cached"] == (f"fit {name}" not in computed(second))
    assert compiled
    assert programs() == compiled


def test_a_changed_stan_file_refits_every_model(run, first, tmp_path, monkeypatch):
    """Only the keys see the edited copy. The sampler keeps its program, which saves a compile."""
    copy = shutil.copytree(cache.PROGRAM.parent, tmp_path / "stan") / cache.PROGRAM.name
    monkeypatch.setattr("posterity.fitting.keys.source_digest", partial(cache.source_digest, copy))
    assert run(tmp_path)["run"]["reused"]
    for included in copy.parent.glob("functions/*.stan"):
        included.write_text(included.read_text() + "// edited\n")
    assert computed(run(tmp_path)) == DOSE | AGE


def test_going_back_to_an_earlier_analysis_makes_it_the_latest(run, first, tmp_path):
    write_study(tmp_path, ANALYSIS.replace("models.age", "models.years"))
    run(tmp_path)
    write_study(tmp_path)
    third = run(tmp_path)
    assert not computed(third)
    assert third["run"]["id"] != first["run"]["id"]
    assert find_run(Store(tmp_path / "store"), "study@latest").id == third["run"]["id"]


def test_a_damaged_fit_is_computed_again(run, first, tmp_path):
    store, key = Store(tmp_path / "store"), first["provenance"]["fits"]["age"]
    draws = store.get(key)[DRAWS]
    truncate(file_of(store, key, DRAWS))
    assert computed(run(tmp_path)) == {"fit age"}
    assert store.get(key)[DRAWS] == draws


def test_a_failed_model_leaves_the_others_reported_and_is_tried_again(run, first, tmp_path):
    file = write_study(tmp_path, ANALYSIS + '[models.flat]\nformula = "y ~ 1"\n')
    store = Store(tmp_path / "store")
    [fit] = [
        s for s in first_steps(plan_file(file, store)) if (s.kind, s.subject) == ("fit", "flat")
    ]
    obstacle = store.files.directory / fit.key
    obstacle.symlink_to("nowhere")
    failed = run(tmp_path)
    assert failed["run"]["status"] == "failed"
    assert "Cannot write to the store" in failed["models"]["flat"]["error"]
    assert failed["models"]["age"]["parameters"] == first["models"]["age"]["parameters"]
    assert failed["comparisons"] == first["comparisons"]
    assert (
        "Cannot write to the store"
        in store.files.read(failed["run"]["report"].removeprefix(f"{store.location}/")).decode()
    )
    obstacle.unlink()
    assert computed(run(tmp_path)) == {"fit flat", "summarise flat", "figures flat", "compare y"}


def test_models_with_different_rows_are_compared_on_the_common_ones(run, first, tmp_path):
    write_study(tmp_path, rows=ROWS.assign(age=ROWS.age.mask(ROWS.index == 0)))
    second = run(tmp_path)
    assert {name: model["n"] for name, model in second["models"].items()} == {"dose": 60, "age": 59}
    assert second["models"]["dose"]["cached"]
    assert (second["comparisons"]["y"]["n"], second["comparisons"]["y"]["common_rows"]) == (
        59,
        True,
    )
    assert run(tmp_path)["run"]["reused"]


def test_models_without_a_common_row_are_reported_but_not_compared(run, first, tmp_path):
    early = ROWS.index < 30
    write_study(tmp_path, rows=ROWS.assign(age=ROWS.age.mask(early), dose=ROWS.dose.where(early)))
    second = run(tmp_path)
    assert second["run"]["status"] == "ok"
    assert "cannot be compared" in second["comparisons"]["y"]["error"]


def test_a_helper_process_draws_the_same_figures(first, tmp_path):
    plan = plan_file(tmp_path / "study.toml", Store(tmp_path / "store"))
    step = next(step for step in first_steps(plan) if step.kind == "figures")
    drawn = plan.store.get(step.key)
    plan.store.delete(step.key)
    with painters(1) as paint, opened(Workspace(plan), "runs/study/new") as job:
        paint(job, step)
    assert plan.store.get(step.key) == drawn
