"""`posterity.run`. This module imports Prefect only once there is something to compute."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib import import_module
from os import PathLike

from posterity.errors import PosterityError
from posterity.flows.embedded import prefect_server, service_environment
from posterity.steps.graph import Kind, first_steps
from posterity.steps.job import opened, perform_from_store
from posterity.steps.loading import Results
from posterity.steps.painters import painters, painters_for
from posterity.steps.plan import Plan, plan_file
from posterity.steps.reuse import unchanged_results
from posterity.steps.tracker import catch_up, tracker
from posterity.steps.work import Progress, Workspace, silent
from posterity.storage.encoding import Document
from posterity.storage.leases import claimed
from posterity.storage.runs import Run, new_run_key
from posterity.storage.store import Store

# What the steps will import, loaded while the embedded server starts.
_NEEDED_LATER = ("posterity.fitting.fit", "posterity.fitting.figures", "arviz_stats.base")


def run(
    file: str | PathLike[str], *, store: str | PathLike[str] | None = None, dask: str | None = None
) -> Results:
    """Run an analysis file as `posterity run` does, and return what `posterity.load` would.

    If a model fails, the others are still stored and reported, and an error says where.
    """
    plan = plan_file(file, Store(store))
    [document] = run_plans([plan], dask)
    if document["run"]["status"] == "failed":
        step = next(step for step in document["provenance"]["steps"] if "error" in step)
        raise PosterityError(
            f"The {step['step']} step of `{step['subject']}` failed: {step['error']}\n"
            f'The other results are in posterity.load("{document["run"]["id"]}").'
        )
    return Results(plan.store, document)


def run_plans(
    plans: Sequence[Plan], dask: str | None = None, progress: Progress = silent
) -> list[Document]:
    """Run analyses of one store in turn, on one set of services, and return their results."""
    store = plans[0].store
    with service_environment(store), ExitStack() as stack:
        services = cache(lambda: stack.enter_context(_services(store, dask, progress)))
        documents = [unchanged_results(plan) or _run(plan, services, progress) for plan in plans]
        if not services.cache_info().currsize:
            catch_up(store, progress)
        return documents


def _run(plan: Plan, services: Callable[[], partial[Workspace]], progress: Progress) -> Document:
    store, name = plan.store, plan.analysis.name
    store.prepare()
    needed = [step.key for step in first_steps(plan)]
    waiting = partial(progress, name, "waiting for another run of this analysis, or for gc")
    with claimed(store, shared=needed, exclusive=[f"analysis {name}"], on_wait=waiting):
        if document := unchanged_results(plan):
            return document
        try:
            return _execute(services()(plan))
        except Exception:
            store.check_room()  # Of a full disk, a server says only that it failed.
            raise


def _execute(workspace: Workspace) -> Document:
    from posterity.flows.supervision import run_flow

    store = workspace.plan.store
    key = new_run_key(workspace.plan.analysis.name, datetime.now(UTC))
    with claimed(store, shared=[key]), ExitStack() as stack:
        if count := painters_for(workspace.plan):
            paint = stack.enter_context(painters(count))
            workspace = replace(workspace, elsewhere={**workspace.elsewhere, "figures": paint})
        run_flow(stack.enter_context(opened(workspace, key)))
        return Run(store, store.manifest(key)).document()


@contextmanager
def _services(store: Store, dask: str | None, progress: Progress) -> Iterator[partial[Workspace]]:
    """Start the services side by side, and yield a maker of workspaces that use them."""
    progress("services", "starting")
    with ExitStack() as stack:
        elsewhere: dict[Kind, Callable[..., bool]] = {}
        if dask:
            from posterity.flows.cluster import dask_cluster

            remotely = partial(stack.enter_context(dask_cluster(dask)), perform_from_store)
            elsewhere = {"fit": remotely, "marginal": remotely}
        connection = stack.enter_context(prefect_server(store))
        track = stack.enter_context(tracker(store, progress))
        from posterity.flows.supervision import connected

        for module in _NEEDED_LATER:
            import_module(module)
        stack.enter_context(connected(connection()))
        progress("services", "done")
        yield partial(Workspace, progress=progress, elsewhere=elsewhere, track=track)
