import pytest

from posterity.storage import outbox
from posterity.storage.leases import claimed
from tests.support.stores import add_run, new_store


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://team")
    return new_store(tmp_path)


def test_what_is_due_to_the_team_waits_for_the_teams_mlflow(store, monkeypatch):
    outbox.post(store, add_run(store).manifest.key)
    assert len(outbox.pending(store)) == 1
    for name in ("MLFLOW_TRACKING_URI", "POSTERITY_UP_MLFLOW"):
        monkeypatch.setenv(name, "http://up")
    assert not outbox.pending(store)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert not outbox.pending(store)


def test_the_note_of_an_unrecorded_run_is_kept_only_while_that_is_under_way(store):
    outbox.post(store, "runs/trial/new")
    assert not outbox.pending(store)
    with claimed(store, shared=["runs/trial/new"]):
        outbox.remove_void_notes(store)
    assert store.files.names("outbox/team")
    outbox.remove_void_notes(store)
    assert not store.files.names("outbox/team")
