"""Archive a small store of the current format: python -m tests.storage.make_sample_store

Run this once for each new format. Keep every released format's archive as it is.
"""

import os
import socket
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import posterity
from posterity.steps.publishing import publish_run
from posterity.storage.registry import find_run
from posterity.storage.store import FORMAT, Store
from tests.support.study import ANALYSIS, write_study

SAMPLE = ANALYSIS.partition("[models.age]")[0] + '[anova.doses]\nformula = "y ~ dose"\n'


def without_local_state(member):
    name = Path(member.name).name
    if name.startswith(".") or ".db" in name or name in ("leases", "outbox"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    # A run records who made it and where, which has no place in the repository.
    os.environ["LOGNAME"] = "user"
    socket.gethostname = lambda: "host"
    with TemporaryDirectory() as folder:
        store = Store(Path(folder, "store"))
        results = posterity.run(write_study(Path(folder), SAMPLE), store=store.location)
        publish_run(find_run(store, results.id), store, "final")
        with tarfile.open(Path(__file__).with_name(f"format_{FORMAT}.tar.xz"), "w:xz") as archive:
            archive.add(store.location, "store", filter=without_local_state)


if __name__ == "__main__":
    main()
