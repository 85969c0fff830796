import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from posterity.errors import InputError
from posterity.storage.store import FORMAT, DamagedError, Store
from tests.support.stores import file_of, new_store, truncate

PARTS = {"draws": b"0123456789" * 3, "record": b"{}"}


@pytest.fixture
def store(tmp_path):
    store = new_store(tmp_path)
    store.put("fits/a", PARTS)
    return store


def test_an_artifact_is_immutable(store):
    store.put("fits/a", {"draws": b"other"})
    assert store.get("fits/a") == PARTS


@pytest.mark.parametrize("file", ["draws", "manifest"])
@pytest.mark.parametrize(
    "damage",
    [
        truncate,
        lambda p: p.write_bytes(p.read_bytes().replace(b"s", b"z").replace(b"1", b"2")),
        lambda p: p.unlink(),
    ],
    ids=["truncated", "altered", "deleted"],
)
def test_damage_is_detected_and_writing_again_repairs_it(store, file, damage):
    draws = file_of(store, "fits/a", "draws")
    damage(draws if file == "draws" else draws.with_name("manifest.json"))
    assert not store.intact("fits/a")
    with pytest.raises(DamagedError, match="missing or damaged"):
        store.get("fits/a")
    store.put("fits/a", {"draws": b"again"})
    assert store.get("fits/a") == {"draws": b"again"}


def test_an_artifact_under_another_key_is_not_used(store):
    shutil.copytree(store.files.directory / "fits/a", store.files.directory / "fits/b")
    assert not store.intact("fits/b")


def test_racing_writers_of_a_new_store_leave_one_whole_artifact(tmp_path):
    def write(number):
        store = new_store(tmp_path)
        store.put("fits/a", {"one": b"%d" % number, "two": b"%d" % number})
        return store.get("fits/a")

    with ThreadPoolExecutor(8) as pool:
        first, *others = pool.map(write, range(8))
    assert first["one"] == first["two"]
    assert all(other == first for other in others)


def test_a_newer_format_is_refused(store):
    store.files.write("format.json", b'{"format": %d}' % (FORMAT + 1))
    with pytest.raises(InputError, match=r"newer.*Upgrade"):
        Store(store.location)


def test_opening_a_store_makes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("POSTERITY_STORE", str(tmp_path / "absent"))
    assert Store().location == str(tmp_path / "absent")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_ignores_a_store_but_not_the_files_of_a_folder_used_as_one(store, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "notes.txt").touch()
    Store(tmp_path / "study").prepare()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    status = subprocess.check_output(["git", "status", "-s", "-uall"], cwd=tmp_path, text=True)
    assert "store/" not in status
    assert "study/notes.txt" in status
