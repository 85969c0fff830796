"""Closing the flow runs that a stopped worker has left open."""

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import (
    FlowRunFilter,
    FlowRunFilterParentFlowRunId,
    FlowRunFilterState,
    FlowRunFilterStateType,
    WorkPoolFilter,
    WorkPoolFilterName,
)
from prefect.client.schemas.objects import StateType
from prefect.states import Crashed

_OPEN = FlowRunFilterState(
    type=FlowRunFilterStateType(any_=[StateType.PENDING, StateType.RUNNING, StateType.CANCELLING])
)


def close_abandoned_runs(api_url: str, login: str, pool: str) -> None:
    """Mark a pool's open runs as crashed. Call this only while the pool has no worker.

    An open run holds its deployment's one slot, so no later run of that analysis could start.
    """
    with SyncPrefectClient(api_url, auth_string=login) as client:
        in_pool = WorkPoolFilter(name=WorkPoolFilterName(any_=[pool]))
        for run in client.read_flow_runs(
            flow_run_filter=FlowRunFilter(state=_OPEN), work_pool_filter=in_pool
        ):
            below = FlowRunFilter(
                state=_OPEN, parent_flow_run_id=FlowRunFilterParentFlowRunId(any_=[run.id])
            )
            for abandoned in (*client.read_flow_runs(flow_run_filter=below), run):
                client.set_flow_run_state(
                    abandoned.id, Crashed(message="The worker was stopped."), force=True
                )
