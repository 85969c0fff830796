"""Publishing a run as a version of its analysis."""

from datetime import UTC, datetime

from posterity.errors import InputError, listed
from posterity.report.sections import failed_diagnostics
from posterity.steps.identity import user_name
from posterity.storage import outbox, registry
from posterity.storage.leases import claimed
from posterity.storage.runs import Run
from posterity.storage.store import Store


def publish_run(run: Run, target: Store, alias: str | None = None) -> int:
    """Copy a run to `target` unless it is there, and return its new version."""
    if alias is not None:
        registry.check_alias(alias)
    _check_sound(run)
    target.prepare()
    # The run comes last, so that it never exists in the target without its fits.
    keys = [*run.artifacts, run.manifest.key]
    with claimed(target, shared=keys):
        for key in keys:
            run.store.copy(key, target)
        # Nobody may send the note to MLflow before the version and its alias exist.
        with claimed(target, exclusive=["mlflow"]):
            outbox.post(target, run.manifest.key)
            about = {"user": user_name(), "created": datetime.now(UTC).isoformat()}
            version = registry.add_version(Run(target, run.manifest), about)
            if alias:
                registry.set_alias(target, run.name, alias, version)
    return version


def _check_sound(run: Run) -> None:
    if run.status == "ok":
        return
    document = run.document()
    if run.status == "failed":
        names = (step["subject"] for step in document["provenance"]["steps"] if "error" in step)
        problem = f"{listed(dict.fromkeys(names))} failed"
    else:
        problem = f"{listed(failed_diagnostics(document))} failed the diagnostics"
    raise InputError(
        f"Run {run.id} cannot be published, because {problem}. "
        f"`posterity show {run.id}` says why. Correct that, and run the analysis again."
    )
