import pytest

from posterity.errors import InputError
from posterity.steps.publishing import publish_run
from posterity.storage.registry import find_run, versions
from posterity.storage.store import DamagedError, Store
from posterity.storage.views import DRAWS
from tests.support.stores import add_run, file_of, new_store, truncate


def test_publishing_elsewhere_copies_the_run_and_only_what_it_needs(tmp_path):
    store, team = new_store(tmp_path), Store(tmp_path / "team")
    run, other = add_run(store, mean=1), add_run(store, mean=2)
    assert publish_run(run, team, "final") == 1
    assert find_run(team, "trial@final").id == run.id
    assert team.get(run.artifacts[0]) == store.get(run.artifacts[0])
    assert not team.has_manifest(other.artifacts[0])
    assert not versions(store, "trial")


def test_a_run_that_failed_its_diagnostics_is_refused(tmp_path):
    run = add_run(new_store(tmp_path), status="unreliable")
    with pytest.raises(InputError, match="`m` failed the diagnostics"):
        publish_run(run, run.store)


def test_a_run_with_a_damaged_fit_is_not_published(tmp_path):
    run = add_run(new_store(tmp_path))
    truncate(file_of(run.store, run.artifacts[0], DRAWS))
    with pytest.raises(DamagedError):
        publish_run(run, run.store)
    assert not versions(run.store, "trial")
