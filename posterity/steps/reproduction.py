"""Refitting a stored run from its own data and specification."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from tempfile import TemporaryDirectory

from posterity.errors import PosterityError
from posterity.report.sections import succeeded
from posterity.stan.adapter import stop_samplers
from posterity.steps.changes import changes_between
from posterity.steps.dispatch import carry_out
from posterity.steps.document import Execution, assemble
from posterity.steps.estimates import estimates
from posterity.steps.graph import first_steps
from posterity.steps.loading import Results
from posterity.steps.work import Progress, Workspace, perform
from posterity.storage.encoding import Document
from posterity.storage.runs import Run
from posterity.storage.store import Store


def reproduce_run(run: Run, progress: Progress) -> Document:
    """Compute a run's estimates again, and compare them with the stored ones.

    The work is done in an empty temporary store, so nothing is reused and nothing is recorded.
    """
    before = run.document()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        plan = replace(Results(run.store, before).plan, store=Store(scratch))
        after = _estimate(Workspace(plan, progress), run.manifest.key)
    for section in ("models", "anova"):
        for name in succeeded(before, section):
            if error := after[section][name].get("error"):
                raise PosterityError(f"`{name}` could not be fitted again: {error}")
    changes, again = changes_between(before, after), estimates(after)
    absent = [
        {"model": estimate.model, "name": estimate.name}
        for place, estimate in estimates(before).items()
        if place not in again or again[place].meaning != estimate.meaning
    ]
    old, new = before["provenance"]["versions"], after["provenance"]["versions"]
    return {
        "run": run.id,
        "reproduced": bool(changes["compared"]) and not changes["estimates"] and not absent,
        "compared": changes["compared"],
        "moved": changes["estimates"],
        "absent": absent,
        "versions": {
            name: {"before": old[name], "after": new[name]}
            for name in old
            if new.get(name, old[name]) != old[name]
        },
    }


def _estimate(workspace: Workspace, key: str) -> Document:
    steps = [step for step in first_steps(workspace.plan) if not step.kind.endswith("figures")]
    execution = Execution(key, datetime.now(UTC))
    with ThreadPoolExecutor() as pool:
        try:
            outcomes = carry_out(steps, lambda step: pool.submit(perform, workspace, step))
        except KeyboardInterrupt:
            workspace.stopping.set()
            stop_samplers()
            raise
    return assemble(workspace.plan, execution, outcomes)
