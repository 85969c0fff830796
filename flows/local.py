"""Prefect, MLflow and a worker for one store, on this machine's loopback address."""

import http.client
import secrets
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from posterity.errors import InputError, PosterityError
from posterity.flows.embedded import service_environment
from posterity.steps.processes import Service
from posterity.steps.services import announcing, serving
from posterity.storage.databases import (
    NO_TELEMETRY,
    mlflow_database,
    prefect_database,
    without_prefect_settings,
)
from posterity.storage.store import Store

WORK_POOL = "posterity"
USER = "posterity"
_HOST = "127.0.0.1"
_POLL_SECONDS = 0.25
_START_SECONDS = 600
_WORKER = [
    *("prefect", "worker", "start", f"--pool={WORK_POOL}"),
    *("--type=process", "--limit=2", "--install-policy=never"),
]


@dataclass(frozen=True)
class LocalServices:
    """Running services, with the addresses of their web interfaces."""

    prefect: str
    mlflow: str
    processes: Mapping[str, Service]

    def watch(self) -> None:
        """Wait for an interruption, and raise if a service stops first."""
        while True:
            _check_running(self.processes)
            time.sleep(_POLL_SECONDS)


@contextmanager
def local_services(
    store: Store, prefect_port: int | None, mlflow_port: int | None
) -> Iterator[LocalServices]:
    """Start the services, and stop them afterwards, the worker first."""
    with (
        serving(store),
        service_environment(store),
        TemporaryDirectory() as private,
        ExitStack() as stack,
    ):
        ports = _port(prefect_port, usual=4200), _port(mlflow_port, usual=5000)
        if ports[0] == ports[1]:
            raise InputError("Prefect and MLflow need different ports.")
        store.prepare()
        (store.state / "logs").mkdir(parents=True, exist_ok=True)
        prefect, mlflow = (f"http://{_HOST}:{port}" for port in ports)
        password = secrets.token_hex(20)
        processes: dict[str, Service] = {}

        def start(name: str, command: list[str], settings: Mapping[str, str]) -> None:
            environment = {**without_prefect_settings(), **NO_TELEMETRY, **settings}
            environment["PREFECT_HOME"] = private  # No profile of the user's applies.
            log = store.state / "logs" / f"{name.lower()}.log"
            processes[name] = Service([sys.executable, "-P", "-m", *command], environment, log)
            stack.callback(processes[name].stop)

        start("Prefect", *_prefect_server(store, ports[0], password, Path(private)))
        start("MLflow", *_mlflow_server(store, ports[1], password, Path(private)))
        _wait_until_healthy(processes, {ports[0]: "/api/ready", ports[1]: "/health"})
        client = _client_settings(prefect, mlflow, password)
        close_runs = partial(_close_runs, client, processes["Prefect"])
        close_runs()  # Those of an `up` that was killed.
        stack.callback(close_runs)
        start("worker", _WORKER, client)
        with announcing(store, client):
            yield LocalServices(prefect, mlflow, processes)


def _close_runs(client: Mapping[str, str], server: Service) -> None:
    from posterity.flows.recovery import close_abandoned_runs

    if server.running:
        close_abandoned_runs(
            client["PREFECT_API_URL"], client["PREFECT_API_AUTH_STRING"], WORK_POOL
        )


def _prefect_server(
    store: Store, port: int, password: str, private: Path
) -> tuple[list[str], dict[str, str]]:
    return ["prefect", "server", "start", f"--host={_HOST}", f"--port={port}"], {
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": prefect_database(store),
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        "PREFECT_SERVER_API_AUTH_STRING": f"{USER}:{password}",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://{_HOST}:{port}",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(private / "interface"),
    }


def _mlflow_server(
    store: Store, port: int, password: str, private: Path
) -> tuple[list[str], dict[str, str]]:
    """Without a password, MLflow would run commands for any user of this machine."""
    settings = private / "mlflow-auth.ini"
    settings.write_text(
        f"[mlflow]\ndatabase_uri = sqlite:///{private}/users.db\nadmin_username = {USER}\n"
        "default_permission = READ\nauth_cache_ttl_seconds = 600\n"
    )
    command = [
        *("mlflow", "server", "--app-name=basic-auth", "--workers=1"),
        *(f"--host={_HOST}", f"--port={port}", f"--backend-store-uri={mlflow_database(store)}"),
        f"--artifacts-destination={store.state / 'mlflow-artifacts'}",
    ]
    return command, {
        "MLFLOW_AUTH_CONFIG_PATH": str(settings),
        "MLFLOW_AUTH_ADMIN_PASSWORD": password,
        "MLFLOW_FLASK_SERVER_SECRET_KEY": secrets.token_hex(20),
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }


def _client_settings(prefect: str, mlflow: str, password: str) -> dict[str, str]:
    return {
        "PREFECT_API_URL": f"{prefect}/api",
        "PREFECT_API_AUTH_STRING": f"{USER}:{password}",
        "MLFLOW_TRACKING_URI": mlflow,
        "MLFLOW_TRACKING_USERNAME": USER,
        "MLFLOW_TRACKING_PASSWORD": password,
        "POSTERITY_UP_MLFLOW": mlflow,
    }


def _port(chosen: int | None, usual: int) -> int:
    """Return the chosen port, or else the usual one, or any if that is taken."""
    for port in [chosen] if chosen else [usual, 0]:
        with suppress(OSError), socket.create_server((_HOST, port)) as listener:
            return int(listener.getsockname()[1])
    raise InputError(f"Port {chosen} is in use or closed to you. Choose another.")


def _wait_until_healthy(processes: Mapping[str, Service], paths: Mapping[int, str]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not all(_is_healthy(port, path) for port, path in paths.items()):
        _check_running(processes)
        if time.monotonic() > deadline:
            logs = " and ".join(str(process.log) for process in processes.values())
            raise PosterityError(f"The services did not start in time. See {logs}.")
        time.sleep(_POLL_SECONDS)


def _is_healthy(port: int, path: str) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection(_HOST, port, timeout=5)) as server:
        server.request("GET", path)
        return server.getresponse().status == http.HTTPStatus.OK
    return False


def _check_running(processes: Mapping[str, Service]) -> None:
    for name, process in processes.items():
        if not process.running:
            raise PosterityError(f"The {name} service has stopped. See {process.log}.")
