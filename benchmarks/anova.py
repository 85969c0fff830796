"""Time an ANOVA's Bayes factors, from table to answer, beside those of R's BayesFactor."""

import json
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import posterity
from benchmarks.peers import DRIVERS, rscript
from benchmarks.processes import run, typical
from benchmarks.tables import number, table

INTERCEPTS = "y ~ A * B * C + (1 | ID)"
# With one row for each cell, the slopes of A:B:C are the residual.
SLOPES = INTERCEPTS + "".join(f" + (1 | ID:{t})" for t in ("A", "B", "C", "A:B", "A:C", "B:C"))


def measure() -> str:
    """Return a table with a row for each design.

    BayesFactor's figures beside the design with random slopes are those of the balanced
    3 x 3 x 3 design, which is far smaller.
    """
    balanced = within_design(levels=3, participants=20)
    unbalanced = balanced.sample(frac=0.9, random_state=1)
    large = within_design(levels=2, participants=240)
    on_balanced, on_unbalanced = bayesfactor(balanced), bayesfactor(unbalanced)
    heading = [
        "Design",
        "Posterity (s)",
        "Its error",
        "BayesFactor (s)",
        "Its error",
        "Ratio",
        "Target",
    ]
    rows = [
        ["3 x 3 x 3, balanced", *cells(INTERCEPTS, balanced, on_balanced), "100x"],
        ["3 x 3 x 3, unbalanced", *cells(INTERCEPTS, unbalanced, on_unbalanced), "5x"],
        ["2 x 2 x 2, 240 participants, all slopes", *cells(SLOPES, large, on_balanced), "1x"],
    ]
    return table(heading, rows)


def within_design(levels: int, participants: int) -> pd.DataFrame:
    """Simulate one row for each participant and cell, with small effects of A and A:C."""
    rng = np.random.default_rng(1)
    person, a, b, c = np.array(list(product(range(participants), *[range(levels)] * 3))).T
    effects = 0.15 * a + 0.1 * (a == c) + rng.normal(size=participants)[person]
    codes = {"ID": person, "A": a, "B": b, "C": c}
    labels = {name: [f"{name}{code + 1}" for code in column] for name, column in codes.items()}
    return pd.DataFrame(labels | {"y": 50 + effects + rng.normal(size=len(person))})


def bayesfactor(frame: pd.DataFrame) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "table.csv"), Path(folder, "result.json")
        frame.to_csv(source, index=False)
        run([*rscript(), DRIVERS / "bayesfactor.R", source, result])
        return json.loads(result.read_text())


def cells(formula: str, frame: pd.DataFrame, peer: dict) -> list[object]:
    """Take the median of several warm calls. As in R, imports are not timed."""
    ours = typical(lambda: posterity.anova(formula, frame).models)
    error = posterity.anova(formula, frame).models["error"].max()
    ratio = number(peer["seconds"] / ours)
    return [ours, f"{error:.3%}", peer["seconds"], f"{peer['error']:.1%}", f"{ratio}x"]
