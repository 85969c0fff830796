"""Fit job.json to table.csv with Posterity, and write the times to result.json."""

import json
import resource
import time
from pathlib import Path

import pandas as pd
import scipy.special  # noqa: F401  (imports are not timed)

from posterity import __version__, fit

job = json.loads(Path("job.json").read_text())
table = pd.read_csv("table.csv")

start = time.perf_counter()
fitted = fit(job["formula"], table, family=job["family"], seed=job["seed"])
summary = fitted.summary()
result = {"answer": time.perf_counter() - start, "ess": summary["ess_bulk"].min()}
if not fitted.posterior.diagnostics.ok:
    raise SystemExit("The fit failed its diagnostics.")

# All of every Stan process counts: starting, reading data, finding the mode, and any remedies.
stan = resource.getrusage(resource.RUSAGE_CHILDREN)
result |= {"sampling": stan.ru_utime + stan.ru_stime, "versions": {"Posterity": __version__}}
if job["loo"]:
    start = time.perf_counter()
    fitted.loo()
    result["loo"] = time.perf_counter() - start
Path("result.json").write_text(json.dumps(result))
