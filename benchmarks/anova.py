"""Time an ANOVA's Bayes factors, from table to answer, beside those of R's BayesFactor."""

import json
import subprocess
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import posterity

DRIVER = Path(__file__).parent / "drivers" / "bayesfactor.R"
INTERCEPTS = "y ~ A * B * C + (1 | ID)"
# With one row for each cell, the slopes of A:B:C are the residual.
SLOPES = INTERCEPTS + "".join(f" + (1 | ID:{t})" for t in ("A", "B", "C", "A:B", "A:C", "B:C"))
REPEATS = 5


def measure(rscript: list[str]) -> list[dict]:
    """Return a row for each design. `rscript` is the command that runs an R script.

    BayesFactor's figures beside the design with random slopes are those of the balanced
    3 x 3 x 3 design, which is far smaller.
    """
    balanced = within_design(levels=3, participants=20)
    unbalanced = balanced.sample(frac=0.9, random_state=1)
    large = within_design(levels=2, participants=240)
    on_balanced, on_unbalanced = (bayesfactor(rscript, table) for table in (balanced, unbalanced))
    return [
        row("3 x 3 x 3, balanced", INTERCEPTS, balanced, on_balanced),
        row("3 x 3 x 3, unbalanced", INTERCEPTS, unbalanced, on_unbalanced),
        row("2 x 2 x 2, 240 participants, all slopes", SLOPES, large, on_balanced),
    ]


def within_design(levels: int, participants: int) -> pd.DataFrame:
    """Simulate one row for each participant and cell, with small effects of A and A:C."""
    rng = np.random.default_rng(1)
    person, a, b, c = np.array(list(product(range(participants), *[range(levels)] * 3))).T
    effects = 0.15 * a + 0.1 * (a == c) + rng.normal(size=participants)[person]
    codes = {"ID": person, "A": a, "B": b, "C": c}
    labels = {name: [f"{name}{code + 1}" for code in column] for name, column in codes.items()}
    return pd.DataFrame(labels | {"y": 50 + effects + rng.normal(size=len(person))})


def bayesfactor(rscript: list[str], table: pd.DataFrame) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "table.csv"), Path(folder, "result.json")
        table.to_csv(source, index=False)
        subprocess.run([*rscript, str(DRIVER), str(source), str(result)], check=True)
        return json.loads(result.read_text())


def row(design: str, formula: str, table: pd.DataFrame, peer: dict) -> dict:
    """Take the median of several warm calls. As in R, imports are not timed."""
    posterity.anova(formula, table)
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        models = posterity.anova(formula, table).models
        times.append(time.perf_counter() - start)
    return {
        "design": design,
        "seconds": median(times),
        "error": float(models["error"].max()),
        "bayesfactor_seconds": peer["seconds"],
        "bayesfactor_error": peer["error"],
        "ratio": peer["seconds"] / median(times),
    }
