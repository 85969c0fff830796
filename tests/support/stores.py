"""Stores with small made-up runs, for tests that need no fit."""

from datetime import UTC, datetime

import pandas as pd

from posterity.storage.encoding import key_of, to_parquet
from posterity.storage.runs import id_of, new_run_key, save_run
from posterity.storage.store import Store
from posterity.storage.views import DRAWS, view_parts


def new_store(folder):
    store = Store(folder / "store")
    store.prepare()
    return store


def fit_named(name):
    return f"fits/{key_of(name)}"


def add_run(store, name="trial", mean=1.0, status="ok", model="m"):
    """Record a run whose one parameter has the draws `mean` - 1 and `mean` + 1."""
    key, fit = new_run_key(name, datetime.now(UTC)), fit_named(mean)
    draws = pd.DataFrame({".chain": [1, 2], ".draw": [1, 1], "b_x<5": [mean - 1, mean + 1]})
    store.put(fit, {DRAWS: to_parquet(draws)})
    results = {
        "parameters": {"b_x<5": {"mean": mean, "kind": "b"}},
        "effects": {"by_dose": [{"mean": 2 * mean, "at": {"dose": "very high"}}]},
        "diagnostics": {"ok": status == "ok"},
    }
    ranked = {"weight": 1, "ok": status == "ok"}
    document = {
        "run": {"id": id_of(key), "name": name},
        "models": {model: results},
        "anova": {},
        "comparisons": {"y": {"best": model, "verdict": "Best.", "models": {model: ranked}}},
    }
    about = {
        "name": name,
        "created": "2027-01-02T03:04:05+00:00",
        "status": status,
        "user": "someone",
        "rows": 2,
        "models": [model],
        "data": "data/none",
        "draws": {"model": {model: fit}},
        "artifacts": [fit],
    }
    return save_run(store, key, document, view_parts(document), about)


def file_of(store, key, part):
    return store.files.directory / key / store.manifest(key).parts[part]["file"]


def truncate(path):
    path.write_bytes(path.read_bytes()[:-9])
