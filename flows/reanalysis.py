"""The flow that a worker executes on an analysis's schedule."""

from typing import Any

from prefect import Flow, State, flow
from prefect.client.schemas.objects import FlowRun

from posterity.errors import PosterityError
from posterity.flows.api import run_plans
from posterity.storage.store import Store
from posterity.tasks.reanalysis import emit, read_with_retries, send_alerts


def _announce_failure(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    """Leave the message out of the event, since it may quote the data."""
    emit("posterity.failure", flow_run.parameters["name"], {"flow_run": str(flow_run.id)})


@flow(persist_result=False, on_failure=[_announce_failure], on_crashed=[_announce_failure])
def reanalysis(name: str, store: str, specification: str, folder: str) -> str:
    """Rerun the frozen analysis `name` on today's data, and return the run's id.

    `folder` is where the source's relative paths start.
    """
    plan = read_with_retries(Store(store), specification, folder)
    [document] = run_plans([plan])
    send_alerts(plan, document)
    run = document["run"]
    if run["status"] != "ok":
        problem = "has no result" if run["status"] == "failed" else "failed its diagnostics"
        raise PosterityError(f"A model of {name} {problem}. See {run['report']}")
    return str(run["id"])
