"""The tasks that only a scheduled run has: rereading the source, and telling people."""

from pathlib import Path
from typing import Any

from prefect import State, Task, get_client
from prefect.client.schemas.objects import TaskRun
from prefect.events import Event

from posterity.data.raw import TransientSourceError
from posterity.steps.alerts import alert_key, is_met
from posterity.steps.inputs import load_specification
from posterity.steps.plan import Plan, read_plan
from posterity.storage.encoding import Document
from posterity.storage.store import Store
from posterity.tasks.steps import thin_task

RETRY_SECONDS = [10.0, 60.0, 300.0]


def _is_transient(_task: Task[..., Any], _run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, TransientSourceError)


def read_with_retries(store: Store, specification: str, folder: str) -> Plan:
    """Read a frozen analysis's source, and try again while it is out of reach."""
    plans = []

    # The plan leaves by the closure, since Prefect would walk through a result's tables.
    def read_source() -> None:
        plans.append(read_plan(load_specification(store, specification), Path(folder), store))

    thin_task(read_source).with_options(
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_is_transient,
    )()
    return plans[0]


def send_alerts(plan: Plan, document: Document) -> None:
    """Emit each declared alert that a run meets, unless it was sent for the same fit before."""
    analysis, files, run = plan.analysis, plan.store.files, document["run"]
    details = {"run": run["id"], "look": document["look"], "report": run["report"]}
    for alert in analysis.schedule.alerts if analysis.schedule else ():
        if is_met(alert, document):
            receipt = f"alerts/{alert_key(alert, document)}"
            if files.read(receipt) is None:
                emit("posterity.alert", analysis.name, {"hypothesis": alert.hypothesis, **details})
                files.write(receipt, run["id"].encode())


def emit(name: str, analysis: str, payload: Document) -> None:
    """Send an event and wait for the server to take it. `emit_event` only logs a failure."""
    resource = {
        "prefect.resource.id": f"posterity.analysis.{analysis}",
        "prefect.resource.name": analysis,
    }
    event = Event.model_validate({"event": name, "resource": resource, "payload": payload})
    with get_client(sync_client=True) as client:
        client.request("POST", "/events", json=[event.model_dump(mode="json")])
