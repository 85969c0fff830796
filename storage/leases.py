"""Shared and exclusive claims on keys, between processes that have only the store in common.

A claimant writes its lease first and reads the others' second. So of two whose claims conflict,
at least one sees the other.
"""

import os
import random
import re
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from posterity.errors import PosterityError
from posterity.storage.encoding import Document, sealed, unsealed
from posterity.storage.store import Store

_RENEWAL_SECONDS = 30
_EXPIRY_SECONDS = 600
_POLL_SECONDS = 0.3
# The store may be a directory in which the user has `leases` of their own.
_LEASE_NAME = re.compile(r"[0-9a-f]{16}\.json")


@dataclass(frozen=True)
class Claim:
    """Keys that others may also use but not change, and keys that nobody else may touch."""

    shared: frozenset[str] = frozenset()
    exclusive: frozenset[str] = frozenset()

    @property
    def keys(self) -> frozenset[str]:
        return self.shared | self.exclusive

    def conflicts(self, other: "Claim") -> bool:
        return bool(self.exclusive & other.keys or other.exclusive & self.keys)


@contextmanager
def claimed(
    store: Store,
    shared: Iterable[str] = (),
    exclusive: Iterable[str] = (),
    on_wait: Callable[[], None] | None = None,
) -> Iterator[None]:
    """Hold a claim, after waiting for those that conflict with it to end."""
    claim = Claim(frozenset(shared), frozenset(exclusive))
    while True:
        with announced(store, claim) as others:
            if not any(map(claim.conflicts, others)):
                yield
                return
        if on_wait:
            on_wait()
        # The pause is random, so that two who gave way to each other do not meet again.
        time.sleep(random.uniform(0, _POLL_SECONDS))
        while any(map(claim.conflicts, live_claims(store).values())):
            time.sleep(random.uniform(0, 2 * _POLL_SECONDS))


@contextmanager
def announced(store: Store, claim: Claim) -> Iterator[list[Claim]]:
    """Make a claim known without waiting, and yield the claims that others hold."""
    path = f"leases/{secrets.token_hex(8)}.json"
    lease = {
        "shared": sorted(claim.shared),
        "exclusive": sorted(claim.exclusive),
        "machine": _machine(),
        "pid": os.getpid(),
        "started": psutil.Process().create_time(),
    }
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(_RENEWAL_SECONDS):
            with suppress(PosterityError):  # The next renewal may get through.
                store.files.write(path, sealed({**lease, "renewed": time.time()}))

    renewer = threading.Thread(target=renew, daemon=True)
    store.files.write(path, sealed({**lease, "renewed": time.time()}))
    renewer.start()
    try:
        yield [other for at, other in live_claims(store).items() if at != path]
    finally:
        ended.set()
        renewer.join()
        store.files.delete(path)


def live_claims(store: Store) -> dict[str, Claim]:
    """Return the claims whose holders are alive, by the path of their lease."""
    return {
        path: Claim(frozenset(lease["shared"]), frozenset(lease["exclusive"]))
        for path, lease in _leases(store).items()
        if lease and _alive(lease)
    }


def remove_dead_leases(store: Store) -> None:
    for path, lease in _leases(store).items():
        if not lease or not _alive(lease):
            store.files.delete(path)


def _leases(store: Store) -> dict[str, Document | None]:
    names = filter(_LEASE_NAME.fullmatch, store.files.names("leases"))
    paths = [f"leases/{name}" for name in names]
    return dict(zip(paths, map(unsealed, store.files.read_all(paths)), strict=True))


def _alive(lease: Document) -> bool:
    """Look for the holder if it ran on this machine, and otherwise trust a recent renewal."""
    if lease["machine"] != _machine():
        return bool(time.time() - lease["renewed"] < _EXPIRY_SECONDS)
    try:
        holder = psutil.Process(lease["pid"])
        # Start times shift a little when the clock is adjusted.
        same = abs(holder.create_time() - lease["started"]) < 5
        return bool(same) and holder.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _machine() -> str:
    """Name the space in which a process id has a meaning. Containers may share a host name."""
    namespace = 0
    with suppress(OSError):
        namespace = Path("/proc/self/ns/pid").stat().st_ino
    return f"{socket.gethostname()}/{namespace}"
