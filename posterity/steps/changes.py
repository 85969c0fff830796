"""What differs between two runs."""

import math
from collections.abc import Iterator, Mapping

from posterity.report.sections import succeeded
from posterity.steps.estimates import Estimate, estimates
from posterity.storage.encoding import Document

MONTE_CARLO_ERRORS = 4
"""An estimate has moved if it differs by more than this many Monte Carlo errors."""


def changes_between(before: Document, after: Document) -> Document:
    """Compare two runs' data, specifications, priors, estimates and verdicts."""
    old, new = estimates(before), estimates(after)
    pairs = [(old[place], new[place]) for place in new if place in old]
    alike = [(a, b) for a, b in pairs if a.meaning == b.meaning]
    moved = sorted((pair for pair in alike if _has_moved(*pair)), key=lambda p: -_shift(*p))
    return {
        "before": _identity(before),
        "after": _identity(after),
        "data_changed": before["provenance"]["values"] != after["provenance"]["values"],
        "rows": {"before": before["data"]["rows"], "after": after["data"]["rows"]},
        "levels": list(_level_changes(before["data"]["columns"], after["data"]["columns"])),
        "specification": list(_setting_changes(before["analysis"], after["analysis"])),
        "priors": [
            {"model": model, "label": label, "before": a, "after": b}
            for (model, label), a, b in _differing(_priors(before), _priors(after))
        ],
        "estimates": [
            {
                "model": b.model,
                "kind": b.kind,
                "name": b.name,
                "before": a.summary,
                "after": b.summary,
            }
            for a, b in moved
        ],
        "compared": len(alike),
        "unpaired": [
            {"model": b.model, "name": b.name} for a, b in pairs if a.meaning != b.meaning
        ],
        "verdicts": [
            {"subject": subject, "before": a, "after": b}
            for (subject,), a, b in _differing(_verdicts(before), _verdicts(after))
        ],
    }


def _identity(document: Document) -> Document:
    return {"id": document["run"]["id"], "created": document["run"]["created"]}


def _distance(a: Estimate, b: Estimate) -> float:
    means = a.summary["mean"], b.summary["mean"]
    return 0.0 if None in means else float(abs(means[0] - means[1]))


def _has_moved(a: Estimate, b: Estimate) -> bool:
    error = math.hypot(a.summary["mcse"] or 0, b.summary["mcse"] or 0)
    return _distance(a, b) > MONTE_CARLO_ERRORS * error


def _shift(a: Estimate, b: Estimate) -> float:
    """Return the move in units of the earlier posterior's SD."""
    return _distance(a, b) / a.summary["sd"] if a.summary["sd"] else math.inf


def _level_changes(old: Document, new: Document) -> Iterator[Document]:
    """Yield the levels that gained their first row or lost their last."""
    for column in new:
        if column in old and old[column]["type"] == new[column]["type"] == "factor":
            had, has = _observed(old[column]), _observed(new[column])
            if had.keys() != has.keys():
                added = [level for level in has if level not in had]
                removed = [level for level in had if level not in has]
                yield {"column": column, "added": added, "removed": removed}


def _observed(factor: Document) -> dict[str, int]:
    return {level: count for level, count in factor["counts"].items() if count}


def _setting_changes(old: object, new: object, path: tuple[str, ...] = ()) -> Iterator[Document]:
    """Yield each key whose value differs. A table that only one side has is one change."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _setting_changes(old.get(key), new.get(key), (*path, key))
    elif old != new:
        yield {"key": ".".join(path), "before": old, "after": new}


Texts = Mapping[tuple[str, ...], str]


def _differing(old: Texts, new: Texts) -> list[tuple[tuple[str, ...], str, str]]:
    return [(key, old[key], new[key]) for key in new if key in old and old[key] != new[key]]


def _priors(document: Document) -> Texts:
    return {
        (model, prior["label"]): prior["prior"]
        for model, results in succeeded(document, "models").items()
        for prior in results["priors"]
    }


def _verdicts(document: Document) -> Texts:
    """Return each conclusion without its numbers, which differ on every run."""
    verdicts: dict[tuple[str, ...], str] = {}
    for label, comparison in succeeded(document, "comparisons").items():
        winner = comparison["winner"]
        verdict = f"{winner} predicts best" if winner else comparison["status"]
        verdicts[f"comparison of {label}",] = verdict
    for section, kind in (("models", "model"), ("anova", "ANOVA")):
        for name, results in document[section].items():
            verdicts[f"{kind} {name}",] = _soundness(results)
    for name, anova in succeeded(document, "anova").items():
        best = anova["models"][0]
        terms = " + ".join(best["terms"]) if best["log_bf"] > 0 else "the null model"
        verdicts[f"best model of ANOVA {name}",] = terms
    return verdicts


def _soundness(results: Document) -> str:
    if "error" in results:
        return "no result"
    return "passed its diagnostics" if results["diagnostics"]["ok"] else "failed its diagnostics"
