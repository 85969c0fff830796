"""Notes of what MLflow has yet to be told. They wait in the store while it is down."""

import os
import secrets
import time

from posterity.storage.encoding import Document, sealed, unsealed
from posterity.storage.leases import live_claims
from posterity.storage.store import Store

# Kept apart, so that the embedded MLflow never takes what is due to the team's.
_TEAM, _EMBEDDED = "outbox/team", "outbox/embedded"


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
    return {path: note for path, note in _notes(store, _box()).items() if _holds(store, note)}


def remove_void_notes(store: Store) -> None:
    """Delete the notes about runs that were never recorded, or were forgotten before being sent."""
    notes = {path: note for box in (_TEAM, _EMBEDDED) for path, note in _notes(store, box).items()}
    under_way = {key for claim in live_claims(store).values() for key in claim.keys}
    for path, note in notes.items():
        if note["run"] not in under_way and not _holds(store, note):
            store.files.delete(path)


def _notes(store: Store, box: str) -> dict[str, Document]:
    paths = [f"{box}/{name}" for name in store.files.names(box)]
    notes = zip(paths, map(unsealed, store.files.read_all(paths)), strict=True)
    return {path: note for path, note in notes if note}


def _holds(store: Store, note: Document) -> bool:
    return bool(note["forgotten"] != store.has_manifest(note["run"]))


def _box() -> str:
    """The MLflow that `posterity up` serves is the store's own, though it has an address."""
    return _EMBEDDED if team_uri() in (None, os.environ.get("POSTERITY_UP_MLFLOW")) else _TEAM
