"""The Prefect server that a run uses: the team's, that of `posterity up`, or one of its own."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from posterity.errors import PosterityError
from posterity.steps.helper import helper
from posterity.steps.services import use_running_services
from posterity.storage.databases import NO_TELEMETRY, without_prefect_settings
from posterity.storage.store import Store

Connection = dict[str, str]
"""The Prefect settings that reach a server."""

_RECORDER = "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER"
_SERVER_SETTINGS = {
    # No web page has this origin, and each request needs the password as well.
    "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "http://posterity.invalid",
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
    "PREFECT_SERVER_DATABASE_CONNECTION_TIMEOUT": "60",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_UI_ENABLED": "false",
    # Written one at a time, task records fall behind and are lost at exit. The interval is cut
    # to whole seconds, so one below 1 would make the recorder spin.
    f"{_RECORDER}_BATCH_SIZE": "100",
    f"{_RECORDER}_READ_BATCH_SIZE": "100",
    f"{_RECORDER}_FLUSH_INTERVAL": "1",
}


@contextmanager
def service_environment(store: Store) -> Iterator[None]:
    """Point at a running `posterity up` and quieten Prefect, leaving the environment as it was."""
    before = dict(os.environ)
    use_running_services(store)
    os.environ.update(NO_TELEMETRY)
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # A proxy could not reach our loopback servers, and must not see their passwords.
    bypassed = before.get("no_proxy") or before.get("NO_PROXY")
    os.environ["no_proxy"] = f"{bypassed},127.0.0.1" if bypassed else "127.0.0.1"
    changed = [name for name, value in os.environ.items() if before.get(name) != value]
    try:
        yield
    finally:
        for name in changed:
            del os.environ[name]
        os.environ.update({name: before[name] for name in changed if name in before})


@contextmanager
def prefect_server(store: Store) -> Iterator[Callable[[], Connection]]:
    """Start a server unless there is one, and yield a function that waits until it serves."""
    if os.environ.get("PREFECT_API_URL"):
        names = ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING")
        yield lambda: {name: os.environ[name] for name in names if name in os.environ}
        return
    password = f"posterity:{secrets.token_urlsafe(24)}"
    environment = {
        **without_prefect_settings(),
        **NO_TELEMETRY,
        **_SERVER_SETTINGS,
        "PREFECT_HOME": str(store.state),
        "PREFECT_SERVER_API_AUTH_STRING": password,
    }
    with helper("posterity.flows.server", store.location, environment=environment) as server:

        @cache
        def connection() -> Connection:
            try:
                url = f"http://127.0.0.1:{server.receive()}/api"
            except PosterityError as error:
                raise PosterityError(
                    f"The embedded Prefect server did not start: {error}"
                ) from None
            return {"PREFECT_API_URL": url, "PREFECT_API_AUTH_STRING": password}

        try:
            yield connection
        finally:
            if connection.cache_info().currsize:
                server.send("stop")
                with suppress(PosterityError):  # It has stopped, one way or the other.
                    server.receive()
