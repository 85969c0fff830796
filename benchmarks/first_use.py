"""The costs that are paid once on each machine."""

import sys
import tempfile

from benchmarks.processes import run
from benchmarks.tables import table

_STEPS = {
    "Installing CmdStan": "from posterity.stan.toolchain import cmdstan; cmdstan()",
    "Compiling the Stan program": "from posterity.stan.cache import executable; executable()",
}


def measure() -> str:
    with tempfile.TemporaryDirectory() as empty:
        variables = {"POSTERITY_CACHE": empty, "HOME": empty, "CMDSTAN": ""}
        done = {
            step: run([sys.executable, "-c", code], None, variables)
            for step, code in _STEPS.items()
        }
    rows = ([step, each.seconds, each.megabytes] for step, each in done.items())
    return table(["Once", "Seconds", "Peak memory (MB)"], rows)
