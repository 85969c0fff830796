"""Prefect tasks. Each does one step, and takes and returns only keys and flags."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from posterity.stan.cache import executable
from posterity.steps.document import Execution, Outcome, explained
from posterity.steps.graph import Step
from posterity.steps.job import Job, perform_job, workspace_of
from posterity.steps.recording import record_run

_LAST_OF_ITS_LINE = {"design", "figures", "anova figures", "compare"}


# The store is the cache. Prefect's own would hold pickles.
@task(cache_policy=NO_CACHE, persist_result=False, task_run_name="{step.kind} {step.subject}")
def do_step(job: Job, step: Step) -> bool:
    """Do a step, and return whether its result was in the store already."""
    workspace = workspace_of(job)
    try:
        cached = perform_job(job, step)
    except Exception as error:
        workspace.tell(step, f"failed: {explained(error)}")
        raise
    if step.kind in _LAST_OF_ITS_LINE or step.among:
        workspace.tell(step, "cached" if cached else "done")
    return cached


@task(cache_policy=NO_CACHE, persist_result=False, task_run_name="compile")
def compile_stan() -> None:
    """Install CmdStan and compile the Stan program, unless that was done before."""
    executable()


@task(cache_policy=NO_CACHE, persist_result=False, task_run_name="report")
def report(job: Job, execution: Execution, outcomes: list[Outcome]) -> str:
    """Record the run with its report, and return its status."""
    workspace = workspace_of(job)
    workspace.progress("report", "writing")
    run = record_run(workspace.plan, execution, outcomes)
    workspace.progress("report", "done")
    return run.status


@task(cache_policy=NO_CACHE, persist_result=False, task_run_name="track")
def track(job: Job) -> None:
    """Tell MLflow of this run, and of any that it missed."""
    workspace_of(job).track()
