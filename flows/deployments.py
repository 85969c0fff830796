"""An analysis's deployment on a Prefect server."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, WorkPoolCreate
from prefect.client.schemas.objects import WorkPoolStatus
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.workers.process import ProcessWorker

from posterity.errors import InputError, PosterityError
from posterity.flows.local import WORK_POOL
from posterity.flows.reanalysis import reanalysis
from posterity.spec.analysis import Analysis
from posterity.spec.schedule import ScheduleSpec
from posterity.steps.inputs import save_specification
from posterity.storage.encoding import Document
from posterity.storage.store import Store


def deploy(analysis: Analysis, schedule: ScheduleSpec, store: Store, folder: Path) -> Document:
    """Freeze an analysis in the store, and create or update the deployment that reruns it."""
    cron = CronSchedule(cron=schedule.cron, timezone=schedule.timezone)
    with _server() as client:
        _existing(client, analysis.name, store)
        store.prepare()
        specification = save_specification(store, analysis)
        _create_pool(client)
        deployment = client.create_deployment(
            client.create_flow(reanalysis),
            name=analysis.name,
            entrypoint=f"{reanalysis.fn.__module__}.{reanalysis.fn.__name__}",
            parameters={
                "name": analysis.name,
                "store": store.location,
                "specification": specification,
                "folder": str(folder),
            },
            parameter_openapi_schema=reanalysis.parameters.model_dump_for_openapi(),
            schedules=[DeploymentScheduleCreate(schedule=cron, active=True)],
            work_pool_name=WORK_POOL,
            concurrency_limit=1,
        )
        ready = client.read_work_pool(WORK_POOL).status == WorkPoolStatus.READY
    return {
        "name": analysis.name,
        "deployment": str(deployment),
        "specification": specification,
        "cron": schedule.cron,
        "timezone": schedule.timezone,
        "worker_ready": ready,
    }


def remove(name: str, store: Store) -> None:
    """Delete an analysis's deployment, with its runs that have not started."""
    with _server() as client:
        if not (deployment := _existing(client, name, store)):
            raise InputError(f"`{name}` has no schedule on this Prefect server.")
        client.delete_deployment(deployment.id)


def _existing(client: SyncPrefectClient, name: str, store: Store) -> DeploymentResponse | None:
    """Return the deployment of this name, unless it is someone's analysis in another store."""
    try:
        deployment = client.read_deployment_by_name(f"{reanalysis.name}/{name}")
    except ObjectNotFound:
        return None
    if (other := deployment.parameters["store"]) != store.location:
        raise InputError(
            f"An analysis named `{name}` is already scheduled, with the store {other}. "
            "Rename this one, or give that store as `--store`."
        )
    return deployment


def _create_pool(client: SyncPrefectClient) -> None:
    template = ProcessWorker.get_default_base_job_template()
    with suppress(ObjectAlreadyExists):
        client.create_work_pool(
            WorkPoolCreate(name=WORK_POOL, type=ProcessWorker.type, base_job_template=template)
        )


@contextmanager
def _server() -> Iterator[SyncPrefectClient]:
    try:
        with get_client(sync_client=True) as client:
            yield client
    except httpx.HTTPStatusError as error:
        refused = error.response.status_code == httpx.codes.UNAUTHORIZED
        setting = "PREFECT_API_AUTH_STRING" if refused else "PREFECT_API_URL"
        raise PosterityError(
            f"The Prefect server answered {error.response.status_code} "
            f"{error.response.reason_phrase}. Check {setting}."
        ) from None
    except httpx.TransportError as error:
        raise PosterityError(
            f"The Prefect server does not answer ({error}). Start it, or check PREFECT_API_URL."
        ) from None
