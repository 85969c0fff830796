"""Recording a run, with its report."""

from collections.abc import Sequence

from posterity.report.gallery import Gallery
from posterity.report.page import render_report
from posterity.report.tables import csv_tables
from posterity.steps.document import Execution, Outcome, assemble, made
from posterity.steps.graph import Kind, inputs_key
from posterity.steps.history import looking_back
from posterity.steps.plan import Plan
from posterity.storage import outbox
from posterity.storage.encoding import Document
from posterity.storage.runs import REPORT, Run, save_run
from posterity.storage.views import view_parts


def record_run(plan: Plan, execution: Execution, outcomes: Sequence[Outcome]) -> Run:
    """Write the results, the report, its tables and its figures to a new folder of the store."""
    from posterity.report.figures import run_figures

    store = plan.store
    document = assemble(plan, execution, outcomes)
    document["run"]["report"] = store.files.address(f"{execution.key}/{REPORT}")
    past = looking_back(store, document)
    document |= {"changes": past.changes, "look": past.look}

    def drawn(kind: Kind) -> dict[str, dict[str, bytes]]:
        return {name: store.get(key) for name, key in made(outcomes, kind).items()}

    overview = run_figures(document, past.history)
    gallery = Gallery(overview, drawn("figures"), drawn("anova figures"))
    files = {
        REPORT: render_report(document, gallery).encode(),
        **{f"figures/{name}": content for name, content in gallery.files().items()},
        **{f"tables/{name}": text.encode() for name, text in csv_tables(document).items()},
        **view_parts(document),
    }
    about = _about(plan, document, outcomes)
    for key in about["artifacts"]:
        store.manifest(key)  # Refuse to record a run that has already lost something.
    outbox.post(store, execution.key)
    return save_run(store, execution.key, document, files, about)


def _about(plan: Plan, document: Document, outcomes: Sequence[Outcome]) -> Document:
    run, provenance = document["run"], document["provenance"]
    stored = {outcome.step.key for outcome in outcomes if not outcome.error}
    return {
        "name": run["name"],
        "created": run["created"],
        "status": run["status"],
        "user": provenance["user"],
        "rows": provenance["rows"],
        "models": [*document["models"], *document["anova"]],
        "data": plan.snapshot,
        "values": plan.values,
        "inputs": inputs_key(plan, [outcome.step for outcome in outcomes]),
        "draws": {"model": provenance["fits"], "anova": provenance["anova"]},
        "artifacts": sorted({plan.specification, *stored}),
    }
