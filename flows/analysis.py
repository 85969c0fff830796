"""The flow that carries out an analysis."""

from datetime import UTC, datetime
from typing import Any

from prefect import State, flow
from prefect.futures import PrefectFuture
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from posterity.errors import PosterityError
from posterity.steps.dispatch import LOCAL_FITS, carry_out
from posterity.steps.document import Execution, Outcome, made
from posterity.steps.graph import Step, comparison_steps, first_steps
from posterity.steps.job import Job, workspace_of
from posterity.storage.leases import claimed
from posterity.tasks.steps import compile_stan, do_step, report, track

_CLUSTER_FITS = 64


@flow(name="posterity-analysis", validate_parameters=False, persist_result=False)
def analysis_flow(job: Job) -> State[Any]:
    """Fit, summarise, compare and report. A model that fails stops only its own steps."""
    workspace = workspace_of(job)
    plan = workspace.plan
    execution = Execution(job.run, datetime.now(UTC), flow_run.get_id())
    futures: dict[str, PrefectFuture[bool]] = {}

    def start(step: Step) -> PrefectFuture[bool]:
        workspace.check_wanted()
        upstream = [futures[key] for key in step.after]
        named = do_step.with_options(name=step.kind, task_run_name="{step.kind} {step.subject}")
        futures[step.key] = named.submit(job, step, wait_for=upstream)  # type: ignore[call-overload]
        return futures[step.key]

    steps = first_steps(plan)
    fits = _CLUSTER_FITS if "fit" in workspace.elsewhere else LOCAL_FITS
    outcomes = carry_out(steps, start, _compile(job, steps), fits)
    for outcome in outcomes:
        if outcome.error and outcome.step.kind in ("load", "design"):
            raise PosterityError(outcome.error)

    steps = comparison_steps(plan, made(outcomes, "summarise"))
    with claimed(plan.store, shared=[step.key for step in steps]):
        outcomes += carry_out(steps, start, outcomes, fits)
        workspace.check_wanted()
        status = report(job, execution, outcomes)
    track(job)
    return Failed(message="A step failed.") if status == "failed" else Completed()


def _compile(job: Job, steps: list[Step]) -> list[Outcome]:
    """Compile if anything is to be sampled here, and return the steps that a failure dooms."""
    workspace = workspace_of(job)
    store = workspace.plan.store
    sampled = [step for step in steps if step.samples and not store.has_manifest(step.key)]
    if sampled and "fit" not in workspace.elsewhere:
        try:
            compile_stan(job)
        except PosterityError as error:
            return [Outcome(step, error=str(error)) for step in sampled]
    return []
