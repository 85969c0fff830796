"""A new machine: installing and compiling under kills and under competition."""

import os
import signal
from collections.abc import Callable
from pathlib import Path

from drills.bench import Bench, require

_ANALYSES = ("study", "second", "third", "fourth")


def first_use(bench: Bench) -> str:
    """Kill the installation, then the compilation, then start eight runs on what is left.

    The three share one cache, so the real program is compiled only once.
    """
    cache = bench.folder / "cache"
    _kill_when(bench, cache, lambda: any(cache.glob("cmdstan-*/conda-meta/*.json")), "it installed")
    require(not any(cache.glob("cmdstan-*/activation.json")), "The kill missed the installation.")
    _kill_when(bench, cache, lambda: any(cache.glob("programs/*/*/*.hpp")), "it compiled")

    compiles = eight_at_once(bench, cache)
    require(compiles == 1, f"Eight runs compiled the program {compiles} times.")
    bench.require_clean_results(bench.start("first", cache=cache).results())
    return (
        "After both kills, eight runs at once compiled the program once. They and a rerun on the "
        "killed runs' store gave the clean results."
    )


def _kill_when(bench: Bench, cache: Path, condition: Callable[[], bool], what: str) -> None:
    run = bench.start("first", cache=cache)
    run.reach(condition, what)
    os.killpg(run.process.pid, signal.SIGKILL)
    run.finish()


def eight_at_once(bench: Bench, cache: Path | None = None) -> int:
    """Run four analyses of the same models twice each on a new store. Count the compilations."""
    runs = [bench.start("crowded", ("run", f"{name}.toml"), cache) for name in 2 * _ANALYSES]
    for run in runs:
        run.finish()
    for run in runs:
        bench.require_clean_results(run.results())
    return sum(run.messages.count("Compiling the Stan program") for run in runs)
