"""The commands, as whole processes, beside the least that their libraries cost."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil

from benchmarks.processes import POSTERITY, run, typical
from benchmarks.studies import write_analysis
from benchmarks.tables import number, targets
from benchmarks.workloads import public, trial
from posterity.storage.databases import NO_TELEMETRY
from posterity.storage.runs import id_of, latest_run, new_run_key, save_run
from posterity.storage.store import Store
from posterity.storage.views import view_parts

Target = tuple[str, str, str, bool]

_EMPTY_FLOW = "from prefect import flow\nflow(lambda: None, name='empty')()"
_ONE_MODEL = {"m": {"formula": "weight ~ group"}}


def measure() -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_analysis(folder, _ONE_MODEL, public("datasets", "PlantGrowth")())
        return targets([*_runs(folder), *_quick(folder), *_history(folder), _many_models(folder)])


def _ratio(what: str, seconds: float, base: float, most: float, of: str) -> Target:
    found = f"{number(seconds)} s, {number(seconds / base)}x"
    return what, found, f"{most:g}x {of} ({number(base)} s)", seconds <= most * base


def _timed(command: list[str], folder: Path) -> float:
    return typical(lambda: run(command, folder))


def _runs(folder: Path) -> Iterator[Target]:
    def new_run() -> float:
        return typical(
            lambda: run([POSTERITY, "run", write_analysis(folder, _ONE_MODEL)], folder), 3
        )

    variables = {**NO_TELEMETRY, "PREFECT_HOME": str(folder / "prefect")}
    empty = typical(lambda: run([sys.executable, "-c", _EMPTY_FLOW], folder, variables), 3)
    yield _ratio(
        "`run`, one model, embedded services", new_run(), empty, 1.75, "an empty Prefect flow"
    )
    with _services(folder):
        yield _ratio(
            "The same with `posterity up`", new_run(), empty, 0.875, "an empty Prefect flow"
        )


@contextmanager
def _services(folder: Path) -> Iterator[None]:
    with subprocess.Popen([POSTERITY, "up"], cwd=folder, stdout=subprocess.PIPE, text=True) as up:
        try:
            next(line for line in up.stdout if "Ctrl-C" in line)
            time.sleep(15)  # The worker and the servers' background jobs are still starting.
            yield
        finally:
            up.terminate()


def _quick(folder: Path) -> Iterator[Target]:
    base = _timed([sys.executable, "-c", "import pandas, duckdb"], folder)
    queried = (folder / "timed.toml").read_text().replace("[data]", '[data]\nquery = "from source"')
    (folder / "queried.toml").write_text(queried)
    for what, words in {
        "An unchanged `run`": ["run", "timed.toml"],
        "`check`": ["check", "timed.toml"],
        "`check`, on a file with a query": ["check", "queried.toml"],
        "`runs`": ["runs"],
        "`show`": ["show", "timed@latest"],
    }.items():
        yield _ratio(
            what,
            _timed([POSTERITY, *words], folder),
            base,
            2,
            "importing pandas and DuckDB",
        )


def _history(folder: Path) -> Iterator[Target]:
    real = latest_run(Store(folder / ".posterity"), "timed")
    stores = [Store(folder / f"{count} runs") for count in (10, 2_000)]
    for store, count in zip(stores, (10, 2_000), strict=True):
        store.prepare()
        for _ in range(count):
            key, document = new_run_key("timed", datetime.now(UTC)), real.document()
            document["run"]["id"] = id_of(key)
            save_run(store, key, document, view_parts(document), real.manifest.about)
    for words in (["runs"], ["sql", "select parameter, avg(mean) from parameters group by 1"]):
        few, many = (_timed([POSTERITY, *words, "--store", s.location], folder) for s in stores)
        yield _ratio(f"`{words[0]}` over 2,000 runs", many, few, 3, "that over 10")


def _many_models(folder: Path) -> Target:
    """Return the cores' busy share, from the first sampler's start to the last one's end."""
    models = {
        f"m{i}": {
            "formula": "y ~ arm + age",
            "family": "cumulative",
            "priors": {"b": f"normal(0, {i + 1})"},
        }
        for i in range(24)
    }
    command, seen = [POSTERITY, "run", write_analysis(folder, models, trial(600))], []
    with psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                if any(child.name() == "regression" for child in process.children()):
                    seen.append(psutil.cpu_times())
            time.sleep(0.2)
    busy = 1 - (seen[-1].idle - seen[0].idle) / (sum(seen[-1]) - sum(seen[0]))
    return "24 models: the cores' busy share while fitting", f"{busy:.0%}", "85%", busy >= 0.85
