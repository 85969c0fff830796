"""Published versions and their aliases, and finding a run by any of its names.

Both are logs of numbered files made by conditional create, so racing publishers need no lock.
"""

import re
from urllib.parse import unquote

from posterity.errors import InputError, listed, suggestion
from posterity.storage.encoding import Document, path_segment, sealed, unsealed
from posterity.storage.runs import Run, id_of, latest_key, run_keys
from posterity.storage.store import DamagedError, Store

# MLflow's registry keeps `latest` and `v3` for itself.
_ALIAS = re.compile(r"(?!(latest|v\d+)$)[a-z][a-z0-9_-]{0,99}", re.IGNORECASE | re.ASCII)
_LISTED = ("created", "user", "status", "rows", "models", "data")


def check_alias(alias: str) -> None:
    if not _ALIAS.fullmatch(alias):
        raise InputError(
            f"`{alias}` cannot be an alias. Start with a letter, use only letters, digits, `-` "
            "and `_`, and avoid `latest` and names such as `v3`."
        )


def add_version(run: Run, about: Document) -> int:
    """Register a run as the next version of its analysis."""
    return _append(run.store, _log(run.name, "versions"), {**about, "run": run.manifest.key})


def set_alias(store: Store, name: str, alias: str, version: int) -> None:
    _append(store, _log(name, "aliases"), {"alias": alias, "version": version})


def versions(store: Store, name: str) -> dict[int, Document]:
    """Return each version's record, whose `run` is the key of its run."""
    return _entries(store, _log(name, "versions"))


def aliases(store: Store, name: str) -> dict[str, int]:
    """Return the version that each alias was last given."""
    entries = _entries(store, _log(name, "aliases")).values()
    return {entry["alias"]: entry["version"] for entry in entries}


def publications(store: Store) -> dict[str, list[str]]:
    """Return, for the key of each published run, its versions and aliases, as in `trial@3`."""
    found: dict[str, list[str]] = {}
    for name in map(unquote, store.files.names("registry")):
        given = aliases(store, name)
        for version, record in versions(store, name).items():
            labels = [version, *(alias for alias in given if given[alias] == version)]
            found.setdefault(record["run"], []).extend(f"{name}@{label}" for label in labels)
    return found


def run_rows(store: Store, runs: list[Run]) -> list[Document]:
    """Return what a listing shows of each run."""
    published = publications(store)
    return [
        {
            "id": run.id,
            "analysis": run.name,
            **{key: run.manifest.about[key] for key in _LISTED},
            "published": published.get(run.manifest.key, []),
            "report": run.report,
        }
        for run in runs
    ]


def find_run(store: Store, reference: str) -> Run:
    """Return the run with this id or prefix, or `NAME@latest`, `NAME@3` or `NAME@ALIAS`."""
    return Run(store, store.manifest(find_key(store, reference)))


def find_key(store: Store, reference: str) -> str:
    """Return the key of the run that `reference` names, even if the run is damaged."""
    name, at, label = reference.rpartition("@")
    if at:
        return _key_by_label(store, name, label)
    keys = [key for key in run_keys(store) if reference and id_of(key).startswith(reference)]
    keys = [key for key in keys if store.has_manifest(key)]
    if len(keys) > 1:
        raise InputError(f"`{reference}` starts the ids {listed(map(id_of, keys))}. Give more.")
    if not keys:
        known = reference in _analyses(store)
        fix = f"Did you mean `{reference}@latest`?" if known else "`posterity runs` lists them."
        raise InputError(f"The store {store.location} has no run `{reference}`. {fix}")
    return keys[0]


def _key_by_label(store: Store, name: str, label: str) -> str:
    if not name or not run_keys(store, name):
        raise InputError(
            f"The store {store.location} has no analysis `{name}`. "
            + suggestion(name, _analyses(store))
        )
    if label == "latest":
        if key := latest_key(store, name):
            return key
        raise InputError(f"`{name}` has no finished run in {store.location}.")
    published = versions(store, name)
    numbers = {str(version): version for version in published} | aliases(store, name)
    if label not in numbers:
        raise InputError(
            f"`{name}` has no version or alias `{label}`. {suggestion(label, [*numbers, 'latest'])}"
        )
    return str(published[numbers[label]]["run"])


def _analyses(store: Store) -> list[str]:
    return [unquote(folder) for folder in store.files.names("runs")]


def _log(name: str, kind: str) -> str:
    return f"registry/{path_segment(name)}/{kind}"


def _numbers(store: Store, log: str) -> list[int]:
    stems = (name.removesuffix(".json") for name in store.files.names(log))
    return sorted(int(stem) for stem in stems if stem.isdecimal())


def _append(store: Store, log: str, entry: Document) -> int:
    content = sealed(entry)
    number = max(_numbers(store, log), default=0) + 1
    while not store.files.create(f"{log}/{number}.json", content):
        number += 1
    return number


def _entries(store: Store, log: str) -> dict[int, Document]:
    entries = {}
    for number in _numbers(store, log):
        path = f"{log}/{number}.json"
        if (entry := unsealed(store.files.read(path))) is None:
            raise DamagedError(f"{store.files.address(path)} is damaged. Restore it from a backup.")
        entries[number] = entry
    return entries
