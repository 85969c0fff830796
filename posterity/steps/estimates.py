"""Every estimate in a run's results, with what must be equal for two to be the same quantity."""

from collections.abc import Iterator
from dataclasses import dataclass

from posterity.report.sections import succeeded
from posterity.spec.base import label
from posterity.storage.encoding import Document

Place = tuple[str, str, str]


@dataclass(frozen=True)
class Estimate:
    """One summary row. `kind` is parameter, hypothesis, effect or anova."""

    model: str
    kind: str
    name: str
    meaning: tuple[object, ...]
    summary: Document

    @property
    def place(self) -> Place:
        return self.model, self.kind, self.name


def estimates(document: Document) -> dict[Place, Estimate]:
    """Return the estimates of all models and ANOVAs that have results, by their place."""
    found: list[Estimate] = []
    for name, results in succeeded(document, "models").items():
        found += [*_hypotheses(name, results), *_parameters(name, results)]
        found += _effects(name, results)
    for name, results in succeeded(document, "anova").items():
        found += [
            Estimate(name, "anova", parameter, (results["response"], row["meaning"]), row)
            for parameter, row in results["parameters"].items()
        ]
    return {estimate.place: estimate for estimate in found}


def _parameters(model: str, results: Document) -> Iterator[Estimate]:
    for name, row in results["parameters"].items():
        yield Estimate(model, "parameter", name, _parameter_meaning(results, name), row)


def _parameter_meaning(results: Document, name: str) -> tuple[object, ...]:
    """The same words stand for another quantity under another response or family."""
    row = results["parameters"][name]
    return row["meaning"], row["response"], results["responses"][row["response"]]["family"]


def _hypotheses(model: str, results: Document) -> Iterator[Estimate]:
    for name, row in results["hypotheses"].items():
        # A group's own effect has no summary row. It keeps its meaning while the formula does.
        meanings = [
            _parameter_meaning(results, parameter)
            if parameter in results["parameters"]
            else (results["formula"], results["family"])
            for parameter in row["parameters"]
        ]
        yield Estimate(model, "hypothesis", name, (row["text"], *meanings), row)


def _effects(model: str, results: Document) -> Iterator[Estimate]:
    for name, rows in results["effects"].items():
        details = results["effect_details"][name]
        meaning = tuple(details[key] for key in ("type", "variable", "response", "scale", "groups"))
        for row in rows:
            yield Estimate(model, "effect", _effect_name(name, row), meaning, row)


def _effect_name(effect: str, row: Document) -> str:
    parts = [row["contrast"]] if row.get("contrast") else []
    parts += [f"{column} = {label(value)}" for column, value in row["at"].items()]
    if row.get("category") is not None:
        parts.append(f"category {row['category']}")
    return f"{effect} ({', '.join(parts)})" if parts else effect
