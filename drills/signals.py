"""Runs that are killed or interrupted, and samplers that crash."""

import os
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from drills.bench import Bench, Command, require, wait_for

_SEED = 7
_LINGER_SECONDS = 120


def kill_at_seeded_moments(bench: Bench, count: int = 20) -> str:
    """Kill a run once in each of `count` equal parts of its length, each time on a new store."""
    rng = random.Random(_SEED)
    shares = [(part + rng.random()) / count for part in range(count)]
    reused = [_kill_and_rerun(bench, share, whole_group=rng.random() < 0.5) for share in shares]
    return (
        f"{count} kills; every next run gave the clean results. {sum(map(bool, reused))} kills "
        f"came after a fit had finished, and all {sum(reused)} such fits were reused."
    )


def _kill_and_rerun(bench: Bench, share: float, whole_group: bool) -> int:
    seconds = share * bench.clean[1]
    while True:
        store = f"killed-{seconds:.4f}"
        run = bench.start(store)
        with suppress(subprocess.TimeoutExpired):
            run.process.wait(seconds)
        if run.running:
            break
        seconds *= 0.9  # This run was quicker than the clean one.
    (os.killpg if whole_group else os.kill)(run.process.pid, signal.SIGKILL)
    run.finish()

    finished = {f"fits/{path.parent.name}" for path in _fit_manifests(bench.folder / store)}
    document = bench.start(store).results()
    bench.require_clean_results(document)
    fits = document["provenance"]["fits"]
    reused = {fits[name] for name, model in document["models"].items() if model["cached"]}
    require(reused == finished, f"The fits {finished} had finished, but {reused} were reused.")
    wait_for(lambda: not run.family(), "a killed run's processes to end", _LINGER_SECONDS)
    return len(reused)


def _fit_manifests(store: Path) -> list[Path]:
    return list(store.glob("fits/*/manifest.json"))


def interrupt(bench: Bench) -> str:
    """Press Ctrl-C while the samplers run."""
    run = bench.start("interrupted", ("run", "endless.toml"))
    run.reach(run.samplers, "a sampler started")
    started, began = len(run.family()), time.monotonic()
    os.killpg(run.process.pid, signal.SIGINT)
    require(run.finish() == 128 + signal.SIGINT, f"An interrupted run said: {run.messages}")
    seconds = time.monotonic() - began
    require(not run.samplers(), "A sampler outlived its run.")
    wait_for(lambda: not run.family(), "an interrupted run's servers to end", 10)
    require("Traceback" not in run.messages, run.messages)
    unfinished = _unfinished_records(bench.folder / "interrupted")
    require(not unfinished, f"Still marked as running: {unfinished}")
    return f"{started} processes ended in {seconds:.1f} s, and nothing was left marked as running."


def _unfinished_records(store: Path) -> list[object]:
    queries = {
        "prefect.db": "select name from flow_run where state_type in ('PENDING', 'RUNNING') "
        "union all select name from task_run where state_type = 'RUNNING'",
        "mlflow.db": "select name from runs where status = 'RUNNING'",
    }
    found: list[object] = []
    for name, query in queries.items():
        if (store / name).exists():
            with closing(sqlite3.connect(store / name)) as database:
                found += database.execute(query).fetchall()
    return found


def crash_samplers(bench: Bench) -> str:
    """Give every sampler of a run a segmentation fault."""
    run = bench.start("crashed", ("run", "endless.toml"))
    wait_for(lambda: _crash_samplers_of(run), "the run to give up")
    require(run.finish() == 1, f"A run without a sampler ended with {run.process.returncode}.")
    require("SIGSEGV" in run.messages and "Traceback" not in run.messages, run.messages)
    require(not _fit_manifests(bench.folder / "crashed"), "A crashed sampler's fit was stored.")
    return "Exit status 1, a message that names the signal, and no fit stored."


def _crash_samplers_of(run: Command) -> bool:
    for sampler in run.samplers():
        with suppress(psutil.NoSuchProcess):
            sampler.send_signal(signal.SIGSEGV)
    return not run.running
