from concurrent.futures import ThreadPoolExecutor

import pytest

from posterity.errors import InputError
from posterity.storage import registry
from posterity.storage.runs import list_runs
from posterity.storage.store import DamagedError
from tests.support.stores import add_run, new_store, truncate


@pytest.fixture
def store(tmp_path):
    return new_store(tmp_path)


def test_a_run_is_found_by_each_of_its_names(store):
    first, second, third = (add_run(store, "my trial") for _ in range(3))
    add_run(store, "other")
    for run in (first, second):
        registry.set_alias(store, run.name, "final", registry.add_version(run, {}))
    expected = {
        first.id: first,
        first.id[:8]: first,
        "my trial@1": first,
        "my trial@final": second,
        "my trial@latest": third,
    }
    assert {name: registry.find_run(store, name) for name in expected} == expected
    assert [row["published"] for row in registry.run_rows(store, list_runs(store, "my trial"))] == [
        ["my trial@1"],
        ["my trial@2", "my trial@final"],
        [],
    ]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("trial", "Did you mean `trial@latest`"),
        ("trail@latest", "Did you mean `trial`"),
        ("trial@2", "no version or alias `2`"),
        ("../..@latest", "no analysis"),
        ("@", "no analysis"),
        ("", "no run"),
    ],
)
def test_a_wrong_name_is_refused(store, reference, message):
    add_run(store)
    with pytest.raises(InputError, match=message):
        registry.find_run(store, reference)


def test_an_ambiguous_prefix_is_refused(store):
    initials = [add_run(store).id[0] for _ in range(17)]
    with pytest.raises(InputError, match="Give more"):
        registry.find_run(store, max(initials, key=initials.count))


def test_an_unfinished_run_does_not_exist(store):
    first, second = add_run(store), add_run(store)
    store.files.delete(f"{second.manifest.key}/manifest.json")
    assert registry.find_run(store, "trial@latest") == first
    assert [row["id"] for row in registry.run_rows(store, list_runs(store))] == [first.id]


def test_latest_never_falls_back_from_a_damaged_run_to_an_older_one(store):
    add_run(store)
    truncate(store.files.directory / add_run(store).manifest.key / "manifest.json")
    with pytest.raises(DamagedError):
        registry.find_run(store, "trial@latest")


def test_racing_publishers_get_distinct_versions(store):
    runs = [add_run(store) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        versions = list(pool.map(lambda run: registry.add_version(run, {}), runs))
    assert sorted(versions) == list(range(1, 9))
    assert [registry.find_run(store, f"trial@{version}") for version in versions] == runs


@pytest.mark.parametrize("alias", ["latest", "LATEST", "3", "v3", "a@b", "../x", ""])
def test_an_alias_cannot_hide_another_name(alias):
    with pytest.raises(InputError):
        registry.check_alias(alias)
