import re
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import psutil
import pytest

from drills.bench import wait_for
from posterity.storage.databases import NO_TELEMETRY
from tests.support.clients import mlflow_runs, prefect_api
from tests.support.member import Member, is_alive, is_sampling, simulate_visits
from tests.support.stack import free_ports, read_variables

pytestmark = pytest.mark.slow

YEARLY = '[schedule]\ncron = "0 0 1 1 *"'


def test_up_serves_runs_and_schedules_and_then_stops_cleanly(tmp_path):
    user = Member(tmp_path / "a user")
    simulate_visits(60).to_csv(user.home / "visits.csv", index=False)
    file = user.write_analysis("trial", 'source = "visits.csv"', YEARLY)
    ports = free_ports(2)
    up = user.start("posterity", "up", f"--prefect-port={ports[0]}", f"--mlflow-port={ports[1]}")
    try:
        printed = "".join(up.stdout.readline() for _ in range(4))
        assert printed, user.finish(up)
        assert re.findall(r"http://127\.0\.0\.1:(\d+)", printed) == list(map(str, ports))
        private = Path(re.search("password in (.*)", printed)[1])
        settings = read_variables(private.read_text())
        for port, path in zip(ports, ("admin/version", "2.0/mlflow/runs/get"), strict=True):
            url = f"http://127.0.0.1:{port}/api/{path}"
            assert httpx.get(url, trust_env=False, timeout=120).status_code == 401
        for service in psutil.Process(up.pid).children():
            assert service.environ().items() >= NO_TELEMETRY.items()
        assert "already running" in user.refusal("up")

        check_a_run_uses_the_services(user, file, settings)
        check_the_worker_executes_a_schedule(user, file, settings)
        stopped = start_a_run_that_will_not_finish(user, settings, up)
        started = psutil.Process(up.pid).children(recursive=True)
    finally:
        up.send_signal(signal.SIGINT)
        user.finish(up)

    wait_for(lambda: not any(map(is_alive, started)), "the services to end", seconds=10)
    with closing(sqlite3.connect(user.home / ".posterity" / "prefect.db")) as database:
        states = dict(database.execute("select id, state_type from flow_run"))
        slots = database.execute("select sum(active_slots) from concurrency_limit_v2").fetchone()
    assert (states[stopped], slots) == ("CRASHED", (0,))
    assert "RUNNING" not in states.values()
    assert settings["MLFLOW_TRACKING_PASSWORD"] not in user.said + printed
    assert "Start `posterity up`" in user.refusal("schedule", file)


def check_a_run_uses_the_services(user, file, settings):
    flow_run = user.posterity("run", file)["provenance"]["flow_run"]
    assert prefect_api(settings)(f"/flow_runs/{flow_run}")["state_type"] == "COMPLETED"
    assert len(mlflow_runs(settings, "trial")) == 2


def check_the_worker_executes_a_schedule(user, file, settings):
    user.environment["LATE"] = "visits.csv"
    late = user.write_analysis("late", 'source = "env:LATE"', YEARLY)
    assert "was started without LATE" in user.refusal("schedule", late)

    deployment = user.posterity("schedule", file)["deployment"]
    simulate_visits(70).to_csv(user.home / "visits.csv", index=False)
    (user.home / file).write_text((user.home / file).read_text().replace("~ arm", "~ 0 + arm"))
    prefect = prefect_api(settings)
    flow_run = prefect(f"/deployments/{deployment}/create_flow_run", {})["id"]
    wait_for(lambda: prefect(f"/flow_runs/{flow_run}")["end_time"], "the worker")
    assert prefect(f"/flow_runs/{flow_run}")["state_type"] == "COMPLETED"
    latest = user.posterity("show", "trial@latest")
    assert (latest["data"]["rows"], latest["look"]) == (70, 2)
    assert latest["changes"]["specification"] == []
    diff = user.start("posterity", "diff", latest["changes"]["before"]["id"], "trial@latest")
    assert "from 60 to 70 rows" in user.finish(diff)[0]


def start_a_run_that_will_not_finish(user, settings, up):
    endless = f'family = "student"\n[sampling]\nwarmup = 100_000\n{YEARLY}'
    simulate_visits(20_000).to_csv(user.home / "many.csv", index=False)
    file = user.write_analysis("endless", 'source = "many.csv"', endless)
    deployment = user.posterity("schedule", file)["deployment"]
    flow_run = prefect_api(settings)(f"/deployments/{deployment}/create_flow_run", {})["id"]
    wait_for(lambda: is_sampling(up), "the worker to sample")
    return flow_run
