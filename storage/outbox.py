"""Notes of what MLflow has yet to be told. They wait in the store while it is down."""

import os
import secrets
import time

from posterity.storage.encoding import Document, sealed, unsealed
from posterity.storage.store import Store


def team_uri() -> str | None:
    """Return the address of the team's MLflow, if there is one."""
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def post(store: Store, run_key: str, forgotten: bool = False) -> None:
    """Note that a run was recorded, published or forgotten."""
    path = f"{_box()}/{time.time_ns()}-{secrets.token_hex(4)}.json"
    store.files.write(path, sealed({"run": run_key, "forgotten": forgotten}))


def pending(store: Store) -> dict[str, Document]:
    """Return the notes that can be acted on, by path, oldest first.

    A run's note is written before the run, and is passed over unless the run was then recorded.
    """
    paths = [f"{_box()}/{name}" for name in store.files.names(_box())]
    notes = zip(paths, map(unsealed, store.files.read_all(paths)), strict=True)
    return {
        path: note
        for path, note in notes
        if note and note["forgotten"] != store.has_manifest(note["run"])
    }


def _box() -> str:
    """Keep the two apart, so that the embedded MLflow never takes what is due to the team's."""
    return "outbox/team" if team_uri() else "outbox/embedded"
