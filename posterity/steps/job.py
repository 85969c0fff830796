"""Jobs: the keys by which a task, in this process or on another machine, finds its work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from posterity.steps.graph import Step
from posterity.steps.inputs import load_snapshot, load_specification, save_specification
from posterity.steps.plan import Plan
from posterity.steps.work import Workspace, perform
from posterity.storage.store import Store


@dataclass(frozen=True)
class Job:
    """A store's address, with the keys of a run, its specification and its snapshot."""

    store: str
    run: str
    specification: str
    snapshot: str


_OPEN: dict[Job, Workspace] = {}


@contextmanager
def opened(workspace: Workspace, run_key: str) -> Iterator[Job]:
    """Give a workspace a job, so that this process's tasks need not read its data again."""
    plan = workspace.plan
    job = Job(plan.store.location, run_key, plan.specification, plan.snapshot)
    save_specification(plan.store, plan.analysis)
    _OPEN[job] = workspace
    try:
        yield job
    finally:
        del _OPEN[job]


def workspace_of(job: Job) -> Workspace:
    return _OPEN[job]


def perform_job(job: Job, step: Step) -> bool:
    """Do a step, here or where its kind is sent, and return whether it was stored already."""
    workspace = workspace_of(job)
    if step.kind in workspace.elsewhere and not workspace.plan.store.intact(step.key):
        workspace.begin(step)
        return workspace.elsewhere[step.kind](job, step)
    return perform(workspace, step)


def perform_from_store(job: Job, step: Step) -> bool:
    """Do a step in a process that shares nothing with the run but the store."""
    return perform(Workspace(stored_plan(job)), step)


def stored_plan(job: Job) -> Plan:
    store = Store(job.store)
    analysis = load_specification(store, job.specification)
    return Plan(store, analysis, load_snapshot(store, job.snapshot))
