"""A small study in a scratch folder, and the means to run it and watch what it starts."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import psutil

from posterity.stan.cache import PROGRAM, executable
from posterity.stan.conda import cache_directory
from posterity.stan.toolchain import cmdstan

T = TypeVar("T")
Document = dict[str, Any]

PATIENCE_SECONDS = 1800
_MARK = "POSTERITY_DRILL"
_MODELS = """
[data]
source = "study.csv"

[models.dose]
formula = "y ~ dose"

[models.adjusted]
formula = "y ~ dose + x"
hypotheses.rises = "x > 0"

[models.robust]
formula = "y ~ dose + x"
family = "student"
"""
# Its sampler is still warming up whenever a drill wants to catch it at work.
_ENDLESS = """
[data]
source = "study.csv"

[sampling]
warmup = 100_000

[models.endless]
formula = "y ~ dose + x"
family = "student"
"""


class DrillError(AssertionError):
    """Posterity did not behave as it promises."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise DrillError(otherwise)


def wait_for(condition: Callable[[], T], what: str, seconds: float = PATIENCE_SECONDS) -> T:
    """Return the first true value of `condition()`. The limit allows for a very busy machine."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        require(time.monotonic() < deadline, f"Gave up waiting for {what}.")
        time.sleep(0.1)
    return value


def cache_without_programs(folder: Path) -> Path:
    """Return a cache that has the user's CmdStan but nothing compiled."""
    cmdstan()
    folder.mkdir()
    for installed in cache_directory().glob("cmdstan-*/"):
        (folder / installed.name).symlink_to(installed)
    return folder


class Command:
    """A `posterity` command in a process group of its own, as a shell would start it."""

    def __init__(self, words: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        self._mark = secrets.token_hex(6)
        self._output, self._errors = folder / f"{self._mark}.out", folder / f"{self._mark}.err"
        with self._output.open("w") as output, self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                words,
                cwd=folder,
                env={**environment, _MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )

    @property
    def messages(self) -> str:
        return self._errors.read_text()

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def finish(self) -> int:
        return self.process.wait(PATIENCE_SECONDS)

    def results(self) -> Document:
        require(self.finish() == 0, f"A run ended with {self.process.returncode}: {self.messages}")
        document: Document = json.loads(self._output.read_text())
        return document

    def reach(self, condition: Callable[[], T], what: str) -> T:
        """Wait for something that should happen while the command runs."""

        def met() -> T:
            require(self.running, f"The run ended before {what}: {self.messages}")
            return condition()

        return wait_for(met, what)

    def family(self) -> list[psutil.Process]:
        """Return the live processes that it started, orphans included."""
        return [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get(_MARK) == self._mark
        ]

    def samplers(self) -> list[psutil.Process]:
        found = []
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                if process.name() == PROGRAM.stem and "method=sample" in process.cmdline():
                    found.append(process)
        return found


@dataclass(frozen=True)
class Bench:
    """A folder with the study's data and analysis files. Stores are made inside it."""

    folder: Path

    def __post_init__(self) -> None:
        rng = np.random.default_rng(1)
        dose, x = rng.integers(3, size=400), rng.normal(size=400)
        y = 0.4 * dose + 0.5 * x + rng.standard_t(5, size=400)
        table = pd.DataFrame({"y": y, "dose": np.array(["a", "b", "c"])[dose], "x": x})
        table.to_csv(self.folder / "study.csv", index=False)
        for name in ("study", "second", "third", "fourth"):
            (self.folder / f"{name}.toml").write_text(f'name = "{name}"\n{_MODELS}')
        (self.folder / "endless.toml").write_text(f'name = "endless"\n{_ENDLESS}')

    def start(
        self,
        store: str,
        words: Sequence[str] = ("run", "study.toml"),
        cache: Path | None = None,
        wrapper: Sequence[str] = (),
    ) -> Command:
        """Start a command on the embedded services. With `cache`, no other CmdStan is in sight."""
        hidden = ("PREFECT_", "MLFLOW_", *(("CMDSTAN", "CONDA_") if cache else ()))
        environment = {k: v for k, v in os.environ.items() if not k.startswith(hidden)}
        if cache:
            environment |= {"POSTERITY_CACHE": str(cache), "HOME": str(self.folder)}
        posterity = str(Path(sys.executable).with_name("posterity"))
        command = [*wrapper, posterity, *words, "--json", "--store", store]
        return Command(command, self.folder, environment)

    @cached_property
    def clean(self) -> tuple[Document, float]:
        """The results of an undisturbed run, in the store `clean`, and its seconds."""
        executable()
        began = time.monotonic()
        return self.start("clean").results(), time.monotonic() - began

    def require_clean_results(self, document: Document) -> None:
        """Require every number of an undisturbed run, to the last digit."""
        require(_numbers(document) == _numbers(self.clean[0]), "The results are not a clean run's.")


def _numbers(document: Document) -> object:
    parts = ("parameters", "hypotheses", "diagnostics", "loo", "waic")
    models = {name: [model[part] for part in parts] for name, model in document["models"].items()}
    return models, document["comparisons"]
