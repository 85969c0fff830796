"""A run's results, put together from what its steps stored."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from posterity.errors import PosterityError
from posterity.report.sections import failed_diagnostics
from posterity.steps.fits import read_record
from posterity.steps.graph import Kind, Step
from posterity.steps.identity import user_name, versions
from posterity.steps.plan import Plan
from posterity.storage.encoding import Document
from posterity.storage.runs import id_of


@dataclass(frozen=True)
class Outcome:
    """How a step ended: reused, computed or failed."""

    step: Step
    cached: bool = False
    error: str | None = None


@dataclass(frozen=True)
class Execution:
    """A run that is yet to be recorded: its key in the store, when it began, and its flow run."""

    key: str
    began: datetime
    flow_run: str | None = None


def explained(error: BaseException) -> str:
    """Return a failure in words."""
    if isinstance(error, PosterityError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def assemble(plan: Plan, execution: Execution, outcomes: Sequence[Outcome]) -> Document:
    """Return the results, without what depends on earlier runs."""
    fits, anovas = by_subject(outcomes, "fit"), by_subject(outcomes, "anova")
    document: Document = {
        "run": {
            "id": id_of(execution.key),
            "name": plan.analysis.name,
            "created": execution.began.isoformat(timespec="seconds"),
            "reused": False,
        },
        "models": {
            name: _result(plan, outcome, cached=fits[name].cached)
            for name, outcome in by_subject(outcomes, "summarise").items()
        },
        "comparisons": {
            label: _result(plan, outcome)
            for label, outcome in by_subject(outcomes, "compare").items()
        },
        "anova": {
            name: _result(plan, outcome, cached=outcome.cached) for name, outcome in anovas.items()
        },
        "analysis": plan.analysis.model_dump(mode="json"),
        "data": read_record(plan.store, by_subject(outcomes, "design")["data"].step.key)["data"],
        "provenance": _provenance(plan, execution, outcomes),
    }
    document["run"]["status"] = _status(document, outcomes)
    return document


def by_subject(outcomes: Sequence[Outcome], kind: Kind) -> dict[str, Outcome]:
    """Return the outcomes of one kind, without the extra fits that comparisons rest on."""
    return {
        outcome.step.subject: outcome
        for outcome in outcomes
        if outcome.step.kind == kind and (kind == "compare" or not outcome.step.among)
    }


def made(outcomes: Sequence[Outcome], kind: Kind) -> dict[str, str]:
    """Return the keys that the steps of one kind stored, by subject."""
    found = by_subject(outcomes, kind)
    return {name: outcome.step.key for name, outcome in found.items() if not outcome.error}


def _result(plan: Plan, outcome: Outcome, **more: bool) -> Document:
    if outcome.error:
        return {"error": outcome.error}
    return {**read_record(plan.store, outcome.step.key), **more}


def _status(document: Document, outcomes: Sequence[Outcome]) -> str:
    if any(outcome.error for outcome in outcomes):
        return "failed"
    return "unreliable" if failed_diagnostics(document) else "ok"


def _provenance(plan: Plan, execution: Execution, outcomes: Sequence[Outcome]) -> Document:
    steps = [
        {"step": o.step.kind, "subject": o.step.subject, "key": o.step.key, "cached": o.cached}
        | ({"error": o.error} if o.error else {})
        for o in outcomes
    ]
    return {
        "user": user_name(),
        "host": socket.gethostname(),
        "created": execution.began.isoformat(timespec="seconds"),
        "seconds": round((datetime.now(UTC) - execution.began).total_seconds(), 2),
        "file": plan.file,
        "source": plan.analysis.data.model_dump(mode="json")["source"],
        "snapshot": plan.snapshot,
        "values": plan.values,
        "rows": len(plan.table.frame),
        "columns": list(plan.table.frame),
        "specification": plan.specification,
        "versions": versions(),
        "flow_run": execution.flow_run,
        "fits": made(outcomes, "fit"),
        "marginals": made(outcomes, "marginal"),
        "anova": made(outcomes, "anova"),
        "steps": steps,
    }
