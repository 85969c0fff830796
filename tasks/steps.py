"""Prefect tasks. Each does one step, and takes and returns only keys and flags."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

from posterity.errors import PosterityError
from posterity.stan.cache import executable
from posterity.steps.document import Execution, Outcome, explained
from posterity.steps.graph import Step
from posterity.steps.job import Job, perform_job, workspace_of
from posterity.steps.recording import record_run

_P = ParamSpec("_P")
_R = TypeVar("_R")
_LAST_OF_ITS_LINE = {"design", "figures", "anova figures", "compare"}


def thin_task(function: Callable[_P, _R]) -> Task[_P, _R]:
    """Return a task without Prefect's cache, which would hold pickles. The store is the cache."""
    return Task(function, cache_policy=NO_CACHE, persist_result=False)


@thin_task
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


@thin_task
def compile_stan(job: Job) -> None:
    """Install CmdStan and compile the Stan program, unless that was done before."""
    progress = workspace_of(job).progress
    progress("Stan", "preparing the program")
    try:
        executable()
    except PosterityError:
        progress("Stan", "failed")
        raise
    progress("Stan", "done")


@thin_task
def report(job: Job, execution: Execution, outcomes: list[Outcome]) -> str:
    """Record the run with its report, and return its status."""
    workspace = workspace_of(job)
    workspace.progress("report", "writing")
    run = record_run(workspace.plan, execution, outcomes)
    workspace.progress("report", "done")
    return run.status


@thin_task
def track(job: Job) -> None:
    """Tell MLflow of this run, and of any that it missed."""
    workspace_of(job).track()
