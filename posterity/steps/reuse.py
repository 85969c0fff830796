"""Answering an unchanged analysis from the store."""

from posterity.steps.graph import comparison_steps, first_steps, inputs_key
from posterity.steps.plan import Plan
from posterity.storage.encoding import Document
from posterity.storage.runs import latest_run


def unchanged_results(plan: Plan) -> Document | None:
    """Return the latest run's results, if running again would only repeat them.

    An older run never serves, so that `NAME@latest` is always the analysis as it was last run.
    Nor does one that failed or that has a damaged artifact: running again repairs it.
    """
    store = plan.store
    run = latest_run(store, plan.analysis.name)
    if run is None or run.status == "failed" or run.manifest.about["data"] != plan.snapshot:
        return None
    steps = [*first_steps(plan), *comparison_steps(plan, plan.analysis.models)]
    if run.manifest.about["inputs"] != inputs_key(plan, steps):
        return None
    if not all(map(store.intact, [run.manifest.key, *run.artifacts])):
        return None
    document = run.document()
    document["run"]["reused"] = True
    for part in (*document["models"].values(), *document["anova"].values()):
        part["cached"] = True
    for step in document["provenance"]["steps"]:
        step["cached"] = True
    return document
