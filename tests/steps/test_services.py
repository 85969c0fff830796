import os
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from drills.bench import wait_for
from posterity.errors import InputError
from posterity.spec.source import DataSpec
from posterity.steps.reach import check_reach
from posterity.steps.services import announcing, serving, settings_file, use_running_services
from posterity.storage.store import Store
from tests.support.member import is_alive

# No test here connects to anything: these are only words.
UP = {
    "PREFECT_API_URL": "http://127.0.0.1:1/api",
    "PREFECT_API_AUTH_STRING": "user:password",
    "MLFLOW_TRACKING_URI": "http://127.0.0.1:2",
}
TEAM = "http://team.invalid/api"
ON_S3 = SimpleNamespace(files=SimpleNamespace(directory=None))


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def test_services_are_found_for_their_own_store_alone(store, tmp_path):
    with serving(store), announcing(store, UP):
        use_running_services(Store(tmp_path / "other"))
        assert not UP.keys() & os.environ.keys()
        use_running_services(store)
    assert os.environ.items() >= UP.items()
    assert settings_file(store).parent.stat().st_mode & 0o077 == 0


def test_the_password_is_never_sent_to_another_server(store):
    os.environ["PREFECT_API_URL"] = TEAM
    with serving(store), announcing(store, UP):
        use_running_services(store)
    assert os.environ["PREFECT_API_URL"] == TEAM
    assert "PREFECT_API_AUTH_STRING" not in os.environ


def test_the_file_of_a_killed_up_counts_for_nothing(store):
    with serving(store), announcing(store, UP):
        left = settings_file(store).read_text()
    settings_file(store).write_text(left)
    use_running_services(store)
    assert not UP.keys() & os.environ.keys()


@pytest.mark.parametrize(
    ("source", "refusal"),
    [
        ("visits.csv", "a file on this machine"),
        (["s3://lab/a.csv", "b.csv"], "`b.csv` is a file"),
        ("sqlite:///visits.db", "a file on this machine"),
        ("env:LOCAL", "`env:LOCAL` is a file"),
        ("postgresql://localhost/study", "the worker itself"),
        ("postgresql:///study", "the worker itself"),
    ],
)
def test_a_source_that_a_teams_workers_cannot_reach_is_refused(source, refusal):
    os.environ["LOCAL"] = "/data/visits.csv"
    with pytest.raises(InputError, match=refusal):
        check_reach(DataSpec(source=source), ON_S3, TEAM, shared_disk=False)


def test_a_folder_serves_as_a_store_only_for_workers_that_share_the_disk(store):
    data = DataSpec(source="visits.csv")
    with pytest.raises(InputError, match="is a folder on this machine"):
        check_reach(data, store, TEAM, shared_disk=False)
    check_reach(data, store, TEAM, shared_disk=True)
    with serving(store), announcing(store, UP):
        check_reach(data, store, UP["PREFECT_API_URL"], shared_disk=False)


def test_a_service_ends_when_its_parent_is_killed(tmp_path):
    code = (
        "import pathlib, sys; from posterity.steps.processes import Service; "
        "service = Service(['/bin/sleep', '600'], {}, pathlib.Path(sys.argv[1])); "
        "print(service.pid, flush=True); input()"
    )
    command = [sys.executable, "-c", code, tmp_path / "log"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        service = psutil.Process(int(parent.stdout.readline()))
        assert is_alive(service)
        parent.kill()
    wait_for(lambda: not is_alive(service), "the service to end", seconds=60)
