import os
import signal
import subprocess
import sys

import pytest

from posterity.errors import PosterityError
from posterity.stan.conda import install
from posterity.stan.toolchain import INSTALLED_VERSION, cmdstan, cmdstan_version


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("POSTERITY_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("CMDSTAN", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    return tmp_path


def lay_out_cmdstan(path, version, built=True):
    (path / "bin").mkdir(parents=True)
    (path / "makefile").write_text(f"help:\n\nCMDSTAN_VERSION := {version}\n")
    if built:
        (path / "bin" / "stanc").touch()
    return path


def test_asking_for_the_version_installs_nothing(home):
    assert cmdstan_version() == INSTALLED_VERSION
    assert not list(home.iterdir())


def test_the_newest_built_cmdstan_in_the_usual_places_is_used(home, monkeypatch):
    for version in ("2.9.0", "2.37.0", "2.100.1"):
        lay_out_cmdstan(home / ".cmdstan" / f"cmdstan-{version}", version)
    lay_out_cmdstan(home / ".cmdstan" / "cmdstan-2.101.0", "2.101.0", built=False)
    assert cmdstan().path == home / ".cmdstan" / "cmdstan-2.100.1"

    monkeypatch.setenv("CONDA_PREFIX", str(home / "conda"))
    lay_out_cmdstan(home / "conda" / "bin" / "cmdstan", "3.0.0")
    assert cmdstan_version() == "3.0.0"


@pytest.mark.parametrize(("named", "used"), [("2.37.0", "2.37.0"), ("2.36.0", "2.38.0")])
def test_a_named_cmdstan_wins_unless_it_is_too_old(home, monkeypatch, named, used):
    lay_out_cmdstan(home / ".cmdstan" / "cmdstan-2.38.0", "2.38.0")
    monkeypatch.setenv("CMDSTAN", str(lay_out_cmdstan(home / "named", named)))
    assert cmdstan().version == cmdstan_version() == used


def test_a_cache_that_make_cannot_use_is_refused_before_any_download(home, monkeypatch):
    monkeypatch.setenv("POSTERITY_CACHE", str(home / "my cache"))
    with pytest.raises(PosterityError, match=r"holds ' '\. Set POSTERITY_CACHE"):
        cmdstan()
    assert not list(home.iterdir())


def test_a_failed_installation_names_its_cause(home):
    (home / "cache").write_text("a file where the folder should be")
    with pytest.raises(PosterityError, match=r"Could not install cmdstan.*File exists"):
        cmdstan()


@pytest.mark.slow
def test_a_killed_installation_is_redone_once_by_racing_callers(tmp_path):
    prefix = tmp_path / "prefix"
    code = (
        "import pathlib, sys; from posterity.stan.conda import install; "
        "install(pathlib.Path(sys.argv[1]), ['make'])"
    )

    def start():
        command = [sys.executable, "-c", code, prefix]
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)

    with start() as killed:
        assert any(line.startswith("Fetching") for line in killed.stderr)
        os.killpg(killed.pid, signal.SIGKILL)

    callers = [start() for _ in range(3)]
    messages = "".join(caller.communicate()[1] for caller in callers)
    assert [caller.returncode for caller in callers] == [0, 0, 0]
    assert messages.count("Fetching") == 1

    environment = install(prefix, ["make"])
    assert environment["PATH"].startswith(str(prefix / "bin"))
    assert subprocess.check_output([prefix / "bin" / "make", "--version"]).startswith(b"GNU Make")
