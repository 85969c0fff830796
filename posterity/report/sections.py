"""Reading a run's document: which parts succeeded, and what stays out of a report and MLflow."""

import re

from posterity.posterior.documents import Document
from posterity.report.prose import counted

# A query, a list of files, declared levels, a grid or a hypothesis can spell out an id.
_MAY_HOLD_IDS = re.compile(r"^data\.|\.levels$|\.at\.|\.hypotheses\.")

SLOPE_KINDS = ("b", "bcs", "bsp")
"""The kinds of parameter that are a predictor's effect on the response."""


def succeeded(document: Document, section: str) -> dict[str, Document]:
    """Return those of the `models`, `comparisons` or `anova` that have results."""
    return {name: part for name, part in document[section].items() if "error" not in part}


def failed_diagnostics(document: Document) -> list[str]:
    """Name the models and ANOVAs that failed their diagnostics, also on a comparison's rows."""
    parts = [*succeeded(document, "models").items(), *succeeded(document, "anova").items()]
    failed = [name for name, part in parts if not part["diagnostics"]["ok"]]
    for comparison in succeeded(document, "comparisons").values():
        failed += [name for name, row in comparison["models"].items() if not row["ok"]]
    return list(dict.fromkeys(failed))


def without_group_labels(document: Document) -> Document:
    """Return the document without what names single groups, which are often people.

    Each model lists the names of its hypotheses and effects that were left out as `withheld`.
    """
    groups = {name for name, c in document["data"]["columns"].items() if c["type"] == "group"}
    models = {n: _public_model(m, groups) for n, m in succeeded(document, "models").items()}
    analysis, provenance, changes = (document[key] for key in ("analysis", "provenance", "changes"))
    specs = {n: _public_spec(spec, models.get(n, {})) for n, spec in analysis["models"].items()}
    return document | {
        "models": document["models"] | models,
        "analysis": analysis | {"models": specs},
        "provenance": provenance | {"source": _public_source(provenance["source"])},
        "changes": changes and _public_changes(changes, models),
    }


def _public_source(source: str | list[str]) -> str:
    """A list of files often has one for each participant, named after them."""
    return source if isinstance(source, str) else counted(len(source), "file")


def _public_spec(spec: Document, model: Document) -> Document:
    """Keep the hypotheses and effects that `model` shows, which are none if it failed."""
    return spec | {
        key: {name: spec[key][name] for name in model.get(key, ())}
        for key in ("hypotheses", "effects")
    }


def _public_changes(changes: Document, models: dict[str, Document]) -> Document:
    shown = {
        key: [change for change in changes[key] if not _is_withheld(change, models)]
        for key in ("estimates", "unpaired")
    }
    settings = [
        change | {"withheld": bool(_MAY_HOLD_IDS.search(change["key"]))}
        for change in changes["specification"]
    ]
    return changes | shown | {"specification": settings}


def _public_model(model: Document, groups: set[str]) -> Document:
    hypotheses = {
        name: hypothesis
        for name, hypothesis in model["hypotheses"].items()
        if set(hypothesis["parameters"]) <= model["parameters"].keys()
    }
    effects = {
        name: rows
        for name, rows in model["effects"].items()
        if groups.isdisjoint([*rows[0]["at"], model["effect_details"][name]["variable"]])
    }
    withheld = [name for name in model["hypotheses"] if name not in hypotheses]
    withheld += [name for name in model["effects"] if name not in effects]
    return model | {"hypotheses": hypotheses, "effects": effects, "withheld": withheld}


def _is_withheld(change: Document, models: dict[str, Document]) -> bool:
    # An effect's row is named as in "effect (column = level)".
    return change["name"].partition(" (")[0] in models.get(change["model"], {}).get("withheld", ())
