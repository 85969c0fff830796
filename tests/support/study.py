"""A small simulated study in a folder, and the `posterity` command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

PLANTED_NAME = "Wilhelmina Quackenbush"
ANALYSIS = """\
name = "study"
seed = 1

[data]
source = "study.csv"

[factors.dose]
levels = ["none", "<5", "very high"]
contrasts = "treatment"

[models.dose]
formula = "y ~ dose"
hypotheses.rises = "Intercept > 0"

[models.age]
formula = "y ~ age"
priors = { b = "normal(0, 1)" }
"""


def study_rows():
    rng = np.random.default_rng(1)
    dose, age = np.tile([0, 1, 2], 20), rng.normal(size=60).round(2)
    return pd.DataFrame(
        {
            "patient": [f"{PLANTED_NAME} {number}" for number in range(60)],
            "dose": np.array(["none", "<5", "very high"])[dose],
            "age": age,
            "y": (3 + dose + rng.normal(size=60)).round(2),
        }
    )


def write_study(folder, analysis=ANALYSIS, rows=None):
    (study_rows() if rows is None else rows).to_csv(folder / "study.csv", index=False)
    (folder / "study.toml").write_text(analysis)
    return folder / "study.toml"


def own_environment():
    """Return the environment, with none of the caller's services or store."""
    theirs = "PREFECT_", "MLFLOW_", "POSTERITY_STORE"
    return {name: value for name, value in os.environ.items() if not name.startswith(theirs)}


def start(folder, *arguments, **variables):
    return subprocess.Popen(
        [Path(sys.executable).with_name("posterity"), *arguments],
        cwd=folder,
        env=own_environment() | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def command(folder, *arguments, status=0, **variables):
    """Run the command with `--json`, and return its document and its standard error."""
    with start(folder, *arguments, "--json", **variables) as process:
        output, errors = process.communicate()
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return json.loads(output) if output else None, errors
