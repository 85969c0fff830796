import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from posterity.storage.encoding import sealed
from posterity.storage.leases import claimed, live_claims
from tests.support.stores import new_store

HOLDER = """
import sys
from posterity.storage.leases import claimed
from posterity.storage.store import Store
with claimed(Store(sys.argv[1]), exclusive=["a"]):
    print(flush=True)
    input()
"""


@pytest.fixture
def store(tmp_path):
    return new_store(tmp_path)


def test_exclusive_claims_never_overlap(store):
    def increment(_):
        with claimed(store, exclusive=["counter"]):
            count = int(store.files.read("counter") or 0)
            time.sleep(0.01)
            store.files.write("counter", b"%d" % (count + 1))

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(increment, range(5)))
    assert store.files.read("counter") == b"5"
    assert not live_claims(store)


def test_shared_claims_overlap(store):
    with claimed(store, shared=["a"]), claimed(store, shared=["a"], exclusive=["b"]):
        assert len(live_claims(store)) == 2


def test_a_claim_waits_for_another_process_until_that_is_killed(store):
    command = [sys.executable, "-c", HOLDER, store.location]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        waited = threading.Event()
        with claimed(store, shared=["a"], on_wait=lambda: (waited.set(), holder.kill())):
            assert waited.is_set()


@pytest.mark.parametrize(("age", "live"), [(60, True), (3600, False)])
def test_another_machines_lease_lasts_while_it_is_renewed(store, age, live):
    lease = {"shared": ["a"], "exclusive": [], "machine": "far", "renewed": time.time() - age}
    store.files.write("leases/0123456789abcdef.json", sealed(lease))
    assert bool(live_claims(store)) == live
