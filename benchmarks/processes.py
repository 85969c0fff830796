"""Times calls, and commands in fresh processes."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

POSTERITY = str(Path(sys.executable).with_name("posterity"))


@dataclass(frozen=True)
class Finished:
    """`megabytes` is the peak of the largest process that it started, itself included."""

    seconds: float
    megabytes: float
    stopped: bool


def run(
    command: Sequence[object],
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
    limit: float = 3_600,
) -> Finished:
    """Run `command`, stopping it with all that it started after `limit` seconds."""
    environment = {**os.environ, **(variables or {})}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
            process_group=0,
        )
        timer = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            timer.cancel()
        taken = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode and taken < limit:
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read().decode()[-2000:]}")
    return Finished(
        taken, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), taken >= limit
    )


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def typical(call: Callable[[], object], repeats: int = 5) -> float:
    """Return the median time, after one call that warms the caches."""
    return median([seconds(call) for _ in range(repeats + 1)][1:])
