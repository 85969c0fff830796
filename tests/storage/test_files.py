import errno
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from posterity.errors import InputError, PosterityError
from posterity.storage.files import Files, store_failure


def test_exactly_one_racing_creator_wins(tmp_path):
    files = Files(str(tmp_path))
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: files.create("a/b", b"%d" % n), range(8)))
    assert won.count(True) == 1
    assert files.read("a/b") == b"%d" % won.index(True)
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["b"]


def test_a_write_that_fails_midway_keeps_the_old_content(tmp_path):
    files = Files(str(tmp_path))
    files.write("a", b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000_000, limits[1]))
    try:
        with pytest.raises(PosterityError, match=r"Cannot write to the store .*too large"):
            files.write("a", bytes(10_000_001))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files.read("a") == b"old"
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_a_folder_named_like_a_pattern_deletes_only_its_own_files(tmp_path):
    odd, other = Files(str(tmp_path / "s[1]")), Files(str(tmp_path / "s1"))
    for files in (odd, other):
        files.write("a/b", b"xyz")
    assert (odd.names("a"), odd.size("a")) == (["b"], 3)
    odd.delete("a")
    assert (odd.read("a/b"), other.read("a/b")) == (None, b"xyz")


@pytest.mark.parametrize(
    ("number", "cause"),
    [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only"), (errno.EACCES, "permission")],
)
def test_a_failure_names_its_cause(number, cause):
    assert cause in str(store_failure("write to", "here", OSError(number, "")))


def test_a_file_is_not_a_store(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(PosterityError, match="directory"):
        Files(str(tmp_path / "file")).create("a", b"")


@pytest.mark.parametrize("address", ["s3://key:hunter2@bucket/x", "ftp://me:hunter2@host/x"])
def test_other_addresses_are_refused_without_being_shown(address):
    with pytest.raises(InputError) as refusal:
        Files(address)
    assert "hunter2" not in str(refusal.value)
