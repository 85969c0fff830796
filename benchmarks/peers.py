"""Installs brms, BayesFactor and Bambi into the per-user cache, and runs one fit in each tool."""

import json
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from benchmarks.processes import run
from benchmarks.workloads import Workload
from posterity.stan.conda import cache_directory, install

DRIVERS = Path(__file__).parent / "drivers"

# rstan, which brms loads, does not work with a later TBB.
_R_PACKAGES = [
    "r-base 4.5.*",
    "r-brms",
    "r-cmdstanr",
    "r-bayesfactor",
    "r-jsonlite",
    "cmdstan 2.39.*",
    "tbb 2022.3.*",
]


@dataclass(frozen=True)
class Timing:
    """`answer` runs from the model to its summary. `sampling` is summed over the chains."""

    process: float
    megabytes: float
    answer: float
    sampling: float | None = None
    ess: float | None = None
    loo: float | None = None
    stopped: bool = False
    versions: dict[str, str] = field(default_factory=dict)


@cache
def rscript() -> list[str]:
    prefix = cache_directory() / "peers-r"
    variables = install(prefix, _R_PACKAGES)
    # brms compiles every model, so it gets the precompiled header that a usual CmdStan has.
    settings = prefix / "bin" / "cmdstan" / "make" / "local"
    settings.write_text(settings.read_text().replace("HEADERS=false", "HEADERS=true"))
    return ["env", *(f"{name}={value}" for name, value in variables.items()), "Rscript"]


@cache
def bambi_python() -> Path:
    prefix = cache_directory() / "peers-bambi"
    install(prefix, ["python 3.12.*", "pip"])
    run([prefix / "bin" / "python", "-m", "pip", "install", "bambi", "nutpie"])
    return prefix / "bin" / "python"


def time_fit(
    tool: str,
    workload: Workload,
    loo: bool = False,
    limit: float = 3_600,
    seed: int = 1,
    draws: int = 1_000,
) -> Timing:
    """Fit `workload` with "posterity", "brms" or "bambi", in a process of its own.

    `draws` is for Bambi, whose cache a few can warm.
    """
    command = {
        "posterity": lambda: [sys.executable, DRIVERS / "with_posterity.py"],
        "brms": lambda: [*rscript(), DRIVERS / "brms.R"],
        "bambi": lambda: [bambi_python(), DRIVERS / "with_bambi.py"],
    }[tool]()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        workload.table().to_csv(folder / "table.csv", index=False)
        job = {
            "formula": workload.formula,
            "family": workload.family,
            "loo": loo,
            "seed": seed,
            "draws": draws,
        }
        (folder / "job.json").write_text(json.dumps(job))
        done = run(command, folder, {"TMPDIR": name}, limit)
        if done.stopped:
            return Timing(done.seconds, done.megabytes, done.seconds, stopped=True)
        return Timing(
            done.seconds, done.megabytes, **json.loads((folder / "result.json").read_text())
        )
