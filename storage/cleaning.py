"""Forgetting a run, and collecting what no run refers to."""

import re

from posterity.errors import InputError, listed
from posterity.storage import outbox
from posterity.storage.leases import Claim, announced, claimed, live_claims, remove_dead_leases
from posterity.storage.registry import find_key, publications
from posterity.storage.runs import id_of, run_keys
from posterity.storage.store import DamagedError, Store

# Specifications stay: they are small, and a schedule may refer to one.
_COLLECTED = (
    "data",
    "designs",
    "fits",
    "marginals",
    "summaries",
    "comparisons",
    "anova",
    "figures",
)
_HASH = re.compile("[0-9a-f]{32}")


def forget_run(store: Store, reference: str, dry_run: bool = False) -> str:
    """Remove an unpublished run, and return its id. Its data and fits stay until `gc`."""
    key = find_key(store, reference)
    _check_unpublished(store, key)
    if not dry_run:
        with claimed(store, exclusive=[key]):
            _check_unpublished(store, key)
            outbox.post(store, key, forgotten=True)
            store.delete(key)
    return id_of(key)


def collect_garbage(store: Store, dry_run: bool = False) -> dict[str, int]:
    """Delete the artifacts that no run, finished or under way, needs. Return their sizes by key."""
    found = [f"{folder}/{name}" for folder in _COLLECTED for name in store.files.names(folder)]
    # The store may be a directory that holds the user's own `data` or `figures` too.
    found = [key for key in found if _HASH.fullmatch(key.partition("/")[2])]
    unneeded = _unneeded(store, {*found, *run_keys(store)}, list(live_claims(store).values()))
    if not dry_run:
        remove_dead_leases(store)
        outbox.remove_void_notes(store)
    if dry_run or not unneeded:
        return {key: store.files.size(key) for key in sorted(unneeded)}
    # From here on, a run that wants one of these waits. One that asked sooner is among `others`.
    with announced(store, Claim(exclusive=frozenset(unneeded))) as others:
        sizes = {key: store.files.size(key) for key in sorted(_unneeded(store, unneeded, others))}
        for key in sizes:
            store.delete(key)
    return sizes


def _unneeded(store: Store, candidates: set[str], claims: list[Claim]) -> set[str]:
    """The claims must have been read first: a run is recorded before its claim ends."""
    needed = {key for claim in claims for key in claim.keys}
    keys = run_keys(store)
    sound = {manifest.key: manifest for manifest in store.manifests(keys)}
    for key in {*keys, *publications(store)} - sound.keys() - needed:
        if store.has_manifest(key) or key in publications(store):
            raise DamagedError(
                f"The manifest of run {id_of(key)} is damaged, so what it needs is unknown, and "
                "nothing was deleted. Restore it from a backup, or `posterity forget` the run."
            )
    for key, manifest in sound.items():
        needed |= {key, *manifest.about["artifacts"]}
    return candidates - needed


def _check_unpublished(store: Store, key: str) -> None:
    if names := publications(store).get(key):
        raise InputError(
            f"Run {id_of(key)} is published as {listed(names)}. Others may rely on it, so it stays."
        )
