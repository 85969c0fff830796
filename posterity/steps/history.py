"""A new run beside the earlier runs of its analysis."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from posterity.report.sections import SLOPE_KINDS, succeeded
from posterity.steps.changes import changes_between
from posterity.steps.estimates import Estimate, Place, estimates
from posterity.storage.encoding import Document
from posterity.storage.runs import Run, list_runs
from posterity.storage.store import DamagedError, Store

_RUNS_PLOTTED = 50


@dataclass(frozen=True)
class Retrospect:
    """What changed since the last run, the estimates of successive runs, and this look's number."""

    changes: Document | None
    history: list[Document]
    look: int | None


def looking_back(store: Store, document: Document) -> Retrospect:
    """Relate a run that is not yet recorded to those that are."""
    runs = list_runs(store, document["run"]["name"])
    earlier = list(_intact_documents(runs[1 - _RUNS_PLOTTED :]))
    followed = {place: e for place, e in estimates(document).items() if _is_followed(e)}
    data_sets = {document["provenance"]["values"], *(run.manifest.about["values"] for run in runs)}
    return Retrospect(
        changes=changes_between(earlier[-1], document) if earlier else None,
        history=[_entry(run, followed) for run in (*earlier, document)],
        look=len(data_sets) if document["analysis"]["schedule"] else None,
    )


def _intact_documents(runs: Iterable[Run]) -> Iterator[Document]:
    """Pass over damaged runs, which must not keep a new one from being recorded."""
    for run in runs:
        with suppress(DamagedError):
            yield run.document()


def _is_followed(estimate: Estimate) -> bool:
    return estimate.kind == "hypothesis" or estimate.summary.get("kind") in SLOPE_KINDS


def _entry(document: Document, followed: Mapping[Place, Estimate]) -> Document:
    found = estimates(document)
    by_model: dict[str, Document] = {}
    for place, latest in followed.items():
        if place in found and found[place].meaning == latest.meaning:
            point = {key: found[place].summary[key] for key in ("mean", "lower", "upper")}
            by_model.setdefault(latest.model, {}).setdefault(latest.name, point)
    return {
        "id": document["run"]["id"],
        "created": document["run"]["created"],
        "estimates": by_model,
        "n": {name: results["n"] for name, results in succeeded(document, "models").items()},
    }
