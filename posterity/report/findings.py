"""What a run found, and what should stop a reader from trusting it, in plain sentences."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from posterity.design.expression import NUMBER
from posterity.design.hypothesis import Hypothesis, parse_hypothesis
from posterity.plots.notation import effect_label, first_of, terms_label
from posterity.posterior.documents import Document
from posterity.report import numbers
from posterity.report.data_grids import link_scale
from posterity.report.flags import fit_flag, hypothesis_flag, parameter_flag
from posterity.report.numbers import bayes_factor, probability
from posterity.report.prose import code, counted, sentence
from posterity.report.result_grids import effect_rows
from posterity.report.sections import SLOPE_KINDS, succeeded

_MOST_MODELS = 8
_MOST_ITEMS = 6
_MOST_TERMS = 15
_ROUGH_ERROR = 0.1
_STRENGTHS = ((30, "very strong"), (10, "strong"), (3, "moderate"), (1, "only inconclusive"))


@dataclass(frozen=True)
class Finding:
    """A sentence, with any warning about its number, list, name and explanation."""

    text: str
    flag: str = ""
    items: tuple[str, ...] = ()
    label: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Topic:
    """The findings of one part of the document, such as the model `name` in `models`."""

    section: str
    name: str
    findings: tuple[Finding, ...]

    @property
    def title(self) -> str:
        kinds = {"models": "Model", "comparisons": "Comparison for", "anova": "ANOVA"}
        return f"{kinds[self.section]} {code(self.name)}"


def cautions(document: Document) -> list[Topic]:
    """Return every failure and warning in the run."""
    return [
        Topic(section, name, tuple(map(Finding, warnings)))
        for section in ("models", "comparisons", "anova")
        for name, part in document[section].items()
        if (warnings := _warnings(section, part) + _undrawn(document, section, name))
    ]


def _undrawn(document: Document, section: str, name: str) -> list[str]:
    """Say why a part that has results has no figures, which fails the run."""
    kind = {"models": "figures", "anova": "anova figures"}.get(section)
    return [
        f"Its figures could not be drawn. {step['error']}"
        for step in document["provenance"]["steps"]
        if "error" in step
        and (step["step"], step["subject"]) == (kind, name)
        and "error" not in document[section][name]
    ]


def _warnings(section: str, part: Document) -> list[str]:
    if "error" in part:
        return [f"It failed, and has no results. {part['error']}"]
    if section == "comparisons":
        return [part["verdict"]] if part["status"] == "unreliable" else []
    return model_warnings(part) if section == "models" else list(part["diagnostics"]["problems"])


def model_warnings(model: Document) -> list[str]:
    """Return what casts doubt on a model's estimates. LOO's note goes with LOO's numbers."""
    return [warning for warning in model["warnings"] if warning != model["loo"]["note"]]


def hypothesis_notes(model: Document) -> list[str]:
    """Say why any hypothesis lacks a number."""
    notes = {
        name: hypothesis.get("note" if hypothesis["mean"] is None else "bf10_note")
        for name, hypothesis in model["hypotheses"].items()
    }
    return [f"{code(name)}: {note}" for name, note in notes.items() if note]


def look_sentence(document: Document) -> str:
    """Say which look at growing data a scheduled analysis is."""
    look = document.get("look")
    if look is None:
        return ""
    return (
        f"This is look {look:,} at these data. Looking again and again will sooner or later show "
        "a spurious effect, so give weight only to what was planned beforehand."
    )


def findings(document: Document) -> list[Topic]:
    """Return the findings of each comparison and ANOVA, and of the leading models."""
    models = succeeded(document, "models")
    topics = [
        Topic("comparisons", name, tuple(_comparison(comparison)))
        for name, comparison in succeeded(document, "comparisons").items()
    ]
    topics += [
        Topic("models", name, tuple(_model(models[name]))) for name in _leading_models(document)
    ]
    return topics + [
        Topic("anova", name, tuple(_anova(anova)))
        for name, anova in succeeded(document, "anova").items()
    ]


def models_left_out(document: Document) -> str:
    """Say how many models the findings do not mention."""
    shown, total = len(_leading_models(document)), len(succeeded(document, "models"))
    return first_of(shown, total, "models here: those with hypotheses, then the best predictors")


def _leading_models(document: Document) -> list[str]:
    models = succeeded(document, "models")
    comparisons = succeeded(document, "comparisons").values()
    ranks = {name: rank for c in comparisons for rank, name in enumerate(c["models"])}
    ranked = sorted(models, key=lambda name: (not models[name]["hypotheses"], ranks.get(name, 0)))
    return [name for name in models if name in ranked[:_MOST_MODELS]]


def evidence(log_bf: float, error: float | None, first: str, second: str) -> str:
    """Word a Bayes factor of `first` over `second`, the larger way up."""
    favoured, other = (first, second) if log_bf >= 0 else (second, first)
    factor = bayes_factor(abs(log_bf), error)
    if error and error > _ROUGH_ERROR:
        factor += f" {numbers.percent_error(error)}"
    strength = next(word for least, word in _STRENGTHS if abs(log_bf) >= math.log(least))
    return f"{strength} evidence for {favoured} over {other} (Bayes factor {factor})"


def _comparison(comparison: Document) -> Iterator[Finding]:
    models = comparison["models"]
    flag = "" if all(m["ok"] for m in models.values()) else "A compared fit failed its diagnostics"
    yield Finding(comparison["verdict"], detail=" ".join(comparison["notes"]))
    first = comparison.get("bayes_factor_reference")
    rivals = [name for name in models if name != first and models[name].get("log_bf") is not None]
    if first and rivals:
        second = max(rivals, key=lambda name: models[name]["log_bf"])
        row = models[second]
        found = evidence(-row["log_bf"], row["log_bf_error"], code(first), code(second))
        nearest = " No other model comes closer." if 1 < len(rivals) == len(models) - 1 else ""
        yield Finding(f"Under these priors, the marginal likelihoods give {found}.{nearest}", flag)


def _model(model: Document) -> Iterator[Finding]:
    for name, hypothesis in model["hypotheses"].items():
        flag = hypothesis_flag(model, hypothesis["parameters"])
        parsed = parse_hypothesis(hypothesis["text"], hypothesis["parameters"])
        glossary = _glossary(parsed, model)
        yield Finding(_hypothesis(hypothesis, parsed), flag, label=name, detail=glossary)
    brief = [name for name, rows in model["effects"].items() if len(rows) <= _MOST_ITEMS]
    for name in brief:
        details = model["effect_details"][name]
        items = (_item(effect_label(row, details), row) for row in effect_rows(model, name))
        yield Finding(f"{details['meaning'].rstrip('.')}:", fit_flag(model), tuple(items), name)
    if not (model["hypotheses"] or brief):
        yield from _coefficients(model)


def _item(label: str, summary: Document) -> str:
    return f"{label}: {numbers.estimate(summary)}" if label else numbers.estimate(summary)


def _glossary(parsed: Hypothesis, model: Document) -> str:
    written = [item for item in parsed.full_names.items() if item[1] in model["parameters"]]
    return " ".join(
        f"{code(text)}: {_meaning(model, name)}" for text, name in written[:_MOST_ITEMS]
    )


def _meaning(model: Document, name: str) -> str:
    parameter = model["parameters"][name]
    linear = parameter["kind"] in ("Intercept", *SLOPE_KINDS)
    scale = link_scale(model, parameter["response"]) if linear else ""
    return sentence(parameter["meaning"] + (scale and f", on the {scale} scale"))


def _hypothesis(hypothesis: Document, parsed: Hypothesis) -> str:
    text = code(hypothesis["text"])
    if hypothesis["mean"] is None:
        return f"{text}. {hypothesis['note']}"
    size = _size(hypothesis, parsed)
    if hypothesis["relation"] != "=":
        chance = probability(hypothesis["prob"]).replace(">", "above").replace("<", "below")
        return f"The probability that {text} is {chance}. {size}"
    if (log_bf := hypothesis.get("log_bf10")) is not None:
        found = evidence(log_bf, hypothesis["bf10_error"], "a difference", "equality")
        return f"On {text}, the data give {found}, under this prior. {size}"
    if bound := hypothesis.get("bf10_bound"):
        least = numbers.lower_bound(bound)
        return f"The Bayes factor against {text} is at least {least}, under this prior. {size}"
    return f"An interval does not test {text}. {hypothesis['bf10_note']} {size}"


def _size(hypothesis: Document, parsed: Hypothesis) -> str:
    """Give the left side's value where the right is a number, and else their difference."""
    left, right = parsed.left.span.text, parsed.right.span.text
    if not re.fullmatch(rf"[-+]?(?:{NUMBER})", right):
        return f"{code(left)} minus {code(right)} is {numbers.estimate(hypothesis)}."
    moved = {key: hypothesis[key] + float(right) for key in ("mean", "lower", "upper")}
    return f"{code(left)} is estimated at {numbers.estimate(hypothesis | moved)}."


def _coefficients(model: Document) -> Iterator[Finding]:
    parameters = model["parameters"]
    slopes = [name for name, summary in parameters.items() if summary["kind"] in SLOPE_KINDS]
    chosen = slopes or [
        name for name, summary in parameters.items() if summary["kind"] == "Intercept"
    ]
    for name in chosen[:_MOST_ITEMS]:
        summary = parameters[name]
        text = f"{code(name)} is estimated at {numbers.estimate(summary)}."
        if ratio := model["ratios"].get(name):
            text += f" Its {ratio['kind']} is {numbers.ratio_estimate(ratio, summary)}."
        meaning = f"Meaning: {_meaning(model, name)}"
        yield Finding(text, parameter_flag(model, name), detail=meaning)
    if len(chosen) > _MOST_ITEMS:
        yield Finding(f"The model has {counted(len(chosen) - _MOST_ITEMS, 'more coefficient')}.")


def _anova(anova: Document) -> Iterator[Finding]:
    null: Document = {"terms": [], "log_bf": 0.0, "error": 0.0}
    best, second, *_ = sorted([*anova["models"], null], key=lambda model: -model["log_bf"])
    names = _anova_model_name(best), _anova_model_name(second)
    error = math.hypot(best["error"], second["error"])
    found = evidence(best["log_bf"] - second["log_bf"], error, *names)
    count = len(anova["models"]) + 1
    yield Finding(
        f"Between the best two of {count:,} models, there is {found}."
        if count > 2
        else f"There is {found}."
    )
    terms = {term: row for term, row in anova["inclusion"].items() if row["log_bf"] is not None}
    if len(terms) > 1:
        items = [
            f"{code(term)}: {evidence(row['log_bf'], row['error'], 'an effect', 'no effect')}"
            for term, row in terms.items()
        ]
        lead = f"{first_of(_MOST_TERMS, len(items), 'terms')} Term by term, across matched models:"
        yield Finding(lead.strip(), items=tuple(items[:_MOST_TERMS]))


def _anova_model_name(model: Document) -> str:
    return code(terms_label(model["terms"])) if model["terms"] else "the null model"
