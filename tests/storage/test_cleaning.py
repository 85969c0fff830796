import pytest

from posterity.errors import InputError
from posterity.storage import registry
from posterity.storage.cleaning import collect_garbage, forget_run
from posterity.storage.leases import claimed
from posterity.storage.runs import list_runs
from posterity.storage.store import DamagedError, Store
from tests.support.stores import add_run, fit_named, new_store, truncate


@pytest.fixture
def store(tmp_path):
    return new_store(tmp_path)


def test_gc_takes_only_what_the_forgotten_runs_alone_used(store):
    kept, twin, lone = add_run(store, mean=1), add_run(store, mean=1), add_run(store, mean=2)
    for run in (twin, lone):
        forget_run(store, run.id)
    assert list(collect_garbage(store)) == [fit_named(2)]
    assert list_runs(store) == [kept]
    assert store.intact(fit_named(1))
    assert not store.intact(fit_named(2))


def test_a_dry_run_changes_nothing(store):
    run = add_run(store)
    store.put(fit_named("spare"), {"draws": b"123"})
    before = sorted(store.files.directory.rglob("*"))
    assert forget_run(store, "trial@latest", dry_run=True) == run.id
    assert list(collect_garbage(store, dry_run=True)) == [fit_named("spare")]
    assert sorted(store.files.directory.rglob("*")) == before


def test_a_published_run_cannot_be_forgotten(store):
    run = add_run(store)
    registry.add_version(run, {})
    with pytest.raises(InputError, match="published as `trial@1`"):
        forget_run(store, run.id)
    assert not collect_garbage(store)


def test_gc_spares_what_a_running_analysis_reuses_or_is_writing(store):
    store.put(fit_named("reused"), {"draws": b"1"})
    store.files.write(fit_named("unfinished") + "/draws", b"1")
    with claimed(store, shared=[fit_named("reused"), fit_named("unfinished")]):
        assert not collect_garbage(store)
    assert set(collect_garbage(store)) == {fit_named("reused"), fit_named("unfinished")}


def test_gc_spares_a_fit_that_a_run_took_up_after_gc_first_looked(store):
    store.put(fit_named(3), {"draws": b"1"})

    class Overtaken(Store):
        def manifests(self, keys):
            found = super().manifests(keys)
            if not list_runs(store):
                add_run(store, mean=3)
            return found

    assert not collect_garbage(Overtaken(store.location))
    assert store.intact(fit_named(3))


def test_gc_stops_at_a_damaged_run_until_that_is_forgotten(store):
    run = add_run(store, mean=1)
    truncate(store.files.directory / run.manifest.key / "manifest.json")
    with pytest.raises(DamagedError, match="nothing was deleted"):
        collect_garbage(store)
    forget_run(store, run.id)
    assert list(collect_garbage(store)) == [fit_named(1)]


def test_gc_leaves_the_users_own_files_in_a_folder_used_as_a_store(tmp_path):
    own = ["data/visits.csv", "figures/final/plot.png", "runs/monday/first/notes.txt"]
    own += ["leases/rents.json", "leases/2020/flat.pdf"]
    store = Store(tmp_path)
    for path in own:
        store.files.write(path, b"mine")
    store.prepare()
    assert not collect_garbage(store)
    assert all(store.files.read(path) == b"mine" for path in own)
