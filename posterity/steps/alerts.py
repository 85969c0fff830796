"""Which of an analysis's declared alerts a run meets."""

from posterity.spec.schedule import AlertSpec
from posterity.storage.encoding import Document, key_of


def is_met(alert: AlertSpec, document: Document) -> bool:
    """Say whether the hypothesis is probable enough, on enough data, in a model to be trusted."""
    model, hypothesis = alert.target
    results = document["models"][model]
    if "error" in results or not results["diagnostics"]["ok"] or results["n"] < alert.min_n:
        return False
    return bool(results["hypotheses"][hypothesis]["prob"] >= alert.prob)


def alert_key(alert: AlertSpec, document: Document) -> str:
    """Return a name for the news that a met alert brings. Runs that refit nothing share it."""
    model, hypothesis = alert.target
    fit = document["provenance"]["fits"][model]
    claim = document["models"][model]["hypotheses"][hypothesis]["text"]
    return key_of(document["run"]["name"], alert.model_dump(), fit, claim)
