"""Running the flow against a server, so that an interruption leaves nothing running."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context

import httpx
import prefect.settings
import psutil
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterName
from prefect.context import FlowRunContext
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.states import Cancelled

from posterity.errors import PosterityError
from posterity.flows.analysis import analysis_flow
from posterity.flows.embedded import Connection
from posterity.stan.adapter import stop_samplers
from posterity.steps.job import Job, workspace_of
from posterity.storage.runs import id_of

_PATIENCE_SECONDS = 3
_DELIVERY_SECONDS = 10


@contextmanager
def connected(connection: Connection) -> Iterator[None]:
    """Make Prefect use a server, and deliver its queued records before leaving."""
    updates = {getattr(prefect.settings, name): value for name, value in connection.items()}
    with prefect.settings.temporary_settings(updates):
        _check_server()
        try:
            yield
        finally:
            if not FlowRunContext.get():
                _deliver_records()


def run_flow(job: Job) -> None:
    """Run the flow in a thread, so that Ctrl-C finds this one at a known place."""
    name = f"{workspace_of(job).plan.analysis.name} {id_of(job.run)}"
    ending: Future[None] = Future()

    def work() -> None:
        try:
            state = analysis_flow.with_options(flow_run_name=name)(job, return_state=True)
            if not workspace_of(job).plan.store.has_manifest(job.run):
                state.result()
            ending.set_result(None)
        except BaseException as error:
            ending.set_exception(error)

    bystanders = set(psutil.Process().children(recursive=True))
    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    try:
        ending.result()
    except httpx.HTTPError as error:
        raise PosterityError(
            f"The Prefect server failed during the run ({type(error).__name__}). Finished fits are "
            "kept, so run again."
        ) from error
    finally:
        if not ending.done():
            _stop_work(job, ending, bystanders)
            with suppress(httpx.HTTPError):
                _cancel(name)


def _stop_work(job: Job, ending: Future[None], bystanders: set[psutil.Process]) -> None:
    """End the samplers and any compiler, and give the tasks a moment to notice."""
    workspace_of(job).stopping.set()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not ending.done() and time.monotonic() < deadline:
        stop_samplers()
        for process in set(psutil.Process().children(recursive=True)) - bystanders:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.1)


def _cancel(name: str) -> None:
    """Mark the flow run as cancelled, with any task of it that has not ended."""
    _deliver_records()
    with get_client(sync_client=True) as client:
        named = FlowRunFilter(name=FlowRunFilterName(any_=[name]))
        for flow_run in client.read_flow_runs(flow_run_filter=named):
            client.set_flow_run_state(flow_run.id, Cancelled(), force=True)
        time.sleep(1.2)  # The server writes task records once a second.
        for task_run in client.read_task_runs(flow_run_filter=named):
            if not (task_run.state and task_run.state.is_final()):
                client.set_task_run_state(task_run.id, Cancelled(), force=True)


def _deliver_records() -> None:
    """Flush and end Prefect's background workers, which stay bound to their first server."""
    # In a thread with an event loop, such as a notebook's, these calls would not wait.
    with ThreadPoolExecutor() as pool:
        for worker in (EventsWorker, APILogWorker):
            pool.submit(worker.drain_all, timeout=_DELIVERY_SECONDS, at_exit=False)


def _check_server() -> None:
    with get_client(sync_client=True) as client:
        address = httpx.URL(str(client.api_url)).copy_with(username=None, password=None)
        try:
            client.hello().raise_for_status()
        except httpx.HTTPStatusError as error:
            raise PosterityError(
                f"The Prefect server at {address} answered with status "
                f"{error.response.status_code}. Check PREFECT_API_URL and PREFECT_API_AUTH_STRING."
            ) from None
        except httpx.HTTPError as error:
            raise PosterityError(
                f"Cannot reach the Prefect server at {address}: {error}. Start it, or unset "
                "PREFECT_API_URL to use the embedded one."
            ) from None
