"""A user with a home folder of their own, who runs real commands."""

import json
import subprocess
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil

from posterity.stan.cache import PROGRAM
from tests.support.stack import bare_environment

PLANTED_NAME = "Zebedee Quillfeather"


def simulate_visits(count, arms=("control", "treated"), seed=1):
    """Return rows in which each arm scores 1 more than the one before it."""
    rng = np.random.default_rng(seed)
    arm = np.arange(count) % len(arms)
    score = arm + rng.normal(size=count)
    return pd.DataFrame({"patient": PLANTED_NAME, "arm": np.array(arms)[arm], "score": score})


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def is_sampling(parent):
    with suppress(psutil.NoSuchProcess):
        descendants = psutil.Process(parent.pid).children(recursive=True)
        return any(process.name() == PROGRAM.stem for process in descendants)
    return False


class Member:
    def __init__(self, home, settings=()):
        self.home = home
        self.environment = bare_environment(home) | dict(settings)
        self.said = ""

    def write_analysis(self, name, data, more=""):
        (self.home / f"{name}.toml").write_text(
            f'name = "{name}"\n[data]\n{data}\n'
            f'[models.arms]\nformula = "score ~ arm"\nhypotheses.helps = "armtreated > 0"\n{more}'
        )
        return f"{name}.toml"

    def start(self, *command):
        return subprocess.Popen(
            command,
            cwd=self.home,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process, status=0):
        """Return a command's standard output and standard error, once it has ended as expected."""
        output, errors = process.communicate(timeout=1800)
        self.said += output + errors
        assert process.returncode == status, output + errors
        return output, errors

    def posterity(self, *words):
        return json.loads(self.finish(self.start("posterity", *words, "--json"))[0])

    def refusal(self, *words, status=2):
        errors = self.finish(self.start("posterity", *words), status)[1]
        assert "Traceback" not in errors
        return errors

    def python(self, code):
        return self.finish(self.start("python", "-c", code))[0]
