"""Fit job.json to table.csv with Bambi and nutpie, and write the times to result.json."""

import json
import os
import time
from importlib.metadata import version
from pathlib import Path

import arviz
import bambi
import nutpie  # noqa: F401  (imports are not timed)
import pandas as pd

job = json.loads(Path("job.json").read_text())
table = pd.read_csv("table.csv")
family = {"student": "t", "negbinomial": "negativebinomial"}.get(job["family"], job["family"])
if family in ("cumulative", "sratio"):
    response = job["formula"].split()[0]
    table[response] = pd.Categorical(table[response], ordered=True)

start = time.perf_counter()
model = bambi.Model(job["formula"], table, family=family)
trace = model.fit(
    inference_method="nutpie",
    draws=job["draws"],
    tune=job["draws"],
    chains=4,
    cores=os.cpu_count(),
    random_seed=job["seed"],
    progressbar=False,
)
top_level = [name for name in trace.posterior if "|" not in name or name.endswith("_sigma")]
summary = arviz.summary(trace, var_names=top_level, round_to="none")
result = {
    "answer": time.perf_counter() - start,
    "ess": float(summary["ess_bulk"].min()),
    "versions": {"Bambi": version("bambi"), "nutpie": version("nutpie")},
}
Path("result.json").write_text(json.dumps(result))
