"""The history of runs. A run is an artifact whose key holds its analysis, its time and its id."""

import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote

from posterity.storage.encoding import Document, path_segment, to_json
from posterity.storage.store import Manifest, Store

RESULTS = "results.json"
REPORT = "report.html"
_FOLDER = re.compile(r"\d{8}T\d{12}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Run:
    """A stored run, known from its manifest alone."""

    store: Store
    manifest: Manifest

    @property
    def id(self) -> str:
        return id_of(self.manifest.key)

    @property
    def name(self) -> str:
        return str(self.manifest.about["name"])

    @property
    def status(self) -> str:
        """`ok`; `unreliable` if a model failed its diagnostics; `failed` if one has no result."""
        return str(self.manifest.about["status"])

    @property
    def artifacts(self) -> list[str]:
        """The keys of the snapshot, the fits and all else that the run refers to."""
        return list(self.manifest.about["artifacts"])

    @property
    def report(self) -> str:
        return self.store.files.address(f"{self.manifest.key}/{REPORT}")

    def document(self) -> Document:
        """Return the results, with the report's address where the store is now."""
        document: Document = json.loads(self.store.part(self.manifest, RESULTS))
        document["run"]["report"] = self.report
        return document


def new_run_key(name: str, created: datetime) -> str:
    """Return a key for a new run. An analysis's keys sort by time."""
    moment = created.astimezone(UTC).strftime("%Y%m%dT%H%M%S%f")
    return f"runs/{path_segment(name)}/{moment}-{secrets.token_hex(6)}"


def id_of(key: str) -> str:
    return key.rsplit("-", 1)[-1]


def name_of(key: str) -> str:
    return unquote(key.split("/")[1])


def save_run(
    store: Store, key: str, document: Document, files: Mapping[str, bytes], about: Document
) -> Run:
    """Record a run. `about` is what a listing shows, and names the artifacts that it needs."""
    store.put(key, {**files, RESULTS: to_json(document)}, about, plain_names=True)
    return Run(store, store.manifest(key))


def run_keys(store: Store, name: str | None = None) -> list[str]:
    """Return the keys of all run folders, finished or not, oldest first."""
    folders = store.files.names("runs") if name is None else [path_segment(name)]
    found = [(run, folder) for folder in folders for run in store.files.names(f"runs/{folder}")]
    return [f"runs/{folder}/{run}" for run, folder in sorted(found) if _FOLDER.fullmatch(run)]


def list_runs(store: Store, name: str | None = None) -> list[Run]:
    """Return the runs of one analysis, or of all, oldest first."""
    return [Run(store, manifest) for manifest in store.manifests(run_keys(store, name))]


def damaged_runs(store: Store, sound: list[Run], name: str | None = None) -> list[str]:
    """Return the keys of the finished runs that a listing left out for their damaged manifest."""
    listed = {run.manifest.key for run in sound}
    others = (key for key in run_keys(store, name) if key not in listed)
    # A run may have been finished since the listing.
    return [key for key in others if store.has_manifest(key) and not store.manifests([key])]


def latest_key(store: Store, name: str) -> str | None:
    """Return the key of an analysis's last finished run, even if that is damaged now."""
    return next(filter(store.has_manifest, reversed(run_keys(store, name))), None)


def latest_run(store: Store, name: str) -> Run | None:
    """Return an analysis's last finished run, unless its manifest is damaged."""
    key = latest_key(store, name)
    return next((Run(store, found) for found in store.manifests([key] if key else [])), None)
