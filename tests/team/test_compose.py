import json
import shutil

import httpx
import psutil
import psycopg
import pytest

from tests.support.clients import mlflow_api, prefect_api, s3_client
from tests.support.stack import DEPLOY, compose_config, configure, read_variables


def test_each_set_up_has_private_credentials_of_its_own(tmp_path):
    found = []
    for folder in (tmp_path / "one", tmp_path / "two"):
        assert configure(folder, "stats.example.org").returncode == 0
        assert {path.stat().st_mode & 0o777 for path in folder.glob("*.env")} == {0o600}
        settings = read_variables((folder / ".env").read_text())
        assert settings.pop("BIND_ADDRESS") == "127.0.0.1"
        assert settings.pop("PUBLIC_HOST") == "stats.example.org"
        found += settings.values()
    assert len(set(found)) == len(found)
    assert min(map(len, found)) >= 32


def test_a_second_set_up_keeps_the_passwords_that_the_databases_have(tmp_path):
    configure(tmp_path, "localhost")
    before = (tmp_path / ".env").read_text()
    assert "exists" in configure(tmp_path, "localhost").stderr
    assert (tmp_path / ".env").read_text() == before


@pytest.mark.slow
def test_compose_has_no_default_password(tmp_path):
    shutil.copy(DEPLOY / "compose.yaml", tmp_path)
    assert "run configure.py first" in compose_config(tmp_path).stderr


@pytest.mark.slow
def test_compose_accepts_the_file_and_publishes_three_ports_on_the_chosen_address(tmp_path):
    configure(tmp_path, "stats.example.org", "--bind", "127.0.0.2")
    services = json.loads(compose_config(tmp_path).stdout)["services"]
    published = {name: s["ports"][0]["host_ip"] for name, s in services.items() if "ports" in s}
    assert published == dict.fromkeys(("prefect", "mlflow", "s3"), "127.0.0.2")
    assert [name for name in services if "healthcheck" not in services[name]] == ["bucket"]


@pytest.mark.slow
@pytest.mark.parametrize("login", [None, ("team", "wrong"), ("admin", "")])
def test_prefect_and_mlflow_demand_credentials(stack, login):
    settings = stack.member
    for url in (
        f"{settings['PREFECT_API_URL']}/admin/version",
        f"{settings['MLFLOW_TRACKING_URI']}/api/2.0/mlflow/experiments/get?experiment_id=0",
    ):
        assert httpx.get(url, auth=login, trust_env=False, timeout=120).status_code == 401
    assert prefect_api(settings)("/admin/version")
    assert mlflow_api(settings)("/experiments/get", experiment_id=0)


@pytest.mark.slow
def test_s3_demands_credentials(stack):
    s3_client(stack.member).pipe("posterity/private", b"content")
    url = f"{stack.member['AWS_ENDPOINT_URL']}/posterity/private"
    for method in ("GET", "PUT", "DELETE"):
        assert httpx.request(method, url, trust_env=False, timeout=120).status_code == 403
    with pytest.raises(PermissionError):
        s3_client(stack.member | {"AWS_SECRET_ACCESS_KEY": "wrong"}).cat_file("posterity/private")


@pytest.mark.slow
@pytest.mark.parametrize("user", ["postgres", "prefect", "mlflow"])
def test_postgres_demands_credentials(stack, user):
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(stack.database_url(user, user, ""))


@pytest.mark.slow
def test_the_native_services_listen_on_loopback_alone(stack):
    leaders = [psutil.Process(service.pid) for service in stack.running.values() if service.running]
    servers = [*leaders, *psutil.Process(stack.running["mlflow"].pid).children()]
    sockets = [socket for server in servers for socket in server.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
