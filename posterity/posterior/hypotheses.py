"""What the draws say about a hypothesis: left minus right, and how probable its sign is."""

import numpy as np

from posterity.arrays import Floats
from posterity.design.hypothesis import Hypothesis, parse_hypothesis
from posterity.model.model import Model
from posterity.posterior.diagnostics import convergence
from posterity.posterior.documents import Document, records
from posterity.posterior.estimates import default_ropes, estimate
from posterity.spec.settings import SummarySpec

_RULE_OF_THREE = 3  # after n trials without an event, its rate is below 3 / n with 95% confidence


def read_hypothesis(model: Model, text: str) -> Hypothesis:
    """Parse a hypothesis about a model's parameters and group effects."""
    effects = (name for r in model.responses for term in r.layout.groups for name in term.effects)
    return parse_hypothesis(text, [*(p.name for p in model.parameters), *effects])


def judge(
    model: Model, hypothesis: Hypothesis, values: Floats, chains: int, spec: SummarySpec
) -> Document:
    """Summarise the draws of left minus right. An equality's Bayes factor is not included."""
    (summary,) = records(estimate(values[:, None], chains, spec, _rope(model, hypothesis)))
    if hypothesis.relation != "=":
        summary |= _support(values if hypothesis.relation == ">" else -values, chains)
    if undefined := int((~np.isfinite(values)).sum()):
        note = f"It is undefined in {undefined:,} of {len(values):,} draws, so has no summary."
        summary = dict.fromkeys(summary) | {"note": note}
    return summary | {
        "text": hypothesis.text,
        "relation": hypothesis.relation,
        "parameters": list(hypothesis.parameters),
        "meaning": _meaning(model, hypothesis),
    }


def _support(margins: Floats, chains: int) -> Document:
    """Return the probability that the margin is positive, and its odds."""
    prob = float((margins > 0).mean())
    if prob < 1:
        return {"prob": prob, "evidence_ratio": prob / (1 - prob)}
    effective = np.fmin(convergence(margins.reshape(chains, -1, 1)).ess_tail[0], len(margins))
    return {
        "prob": prob,
        "evidence_ratio": None,
        "evidence_ratio_bound": float(effective // _RULE_OF_THREE),
        "note": "No draw goes against it, so the evidence ratio has only a lower bound.",
    }


def _rope(model: Model, hypothesis: Hypothesis) -> float:
    """A hypothesis that sets one parameter against zero takes that parameter's region."""
    weights, constant = hypothesis.linear() or ({}, 0.0)
    if constant == 0 and [abs(weight) for weight in weights.values()] == [1]:
        return default_ropes(model).get(next(iter(weights)), np.nan)
    return np.nan


def _meaning(model: Model, hypothesis: Hypothesis) -> str:
    left, right = hypothesis.left.span.text, hypothesis.right.span.text
    meanings = {parameter.name: parameter.meaning for parameter in model.parameters}
    if right == "0" and (alone := hypothesis.full_names.get(left)) in meanings:
        return meanings[alone]
    if any(sign in right for sign in "+-"):
        right = f"({right})"
    glossary = "; ".join(
        f"{written} is {meanings.get(name, 'a group effect')}"
        for written, name in hypothesis.full_names.items()
    )
    return f"{left if right == '0' else f'{left} - {right}'}, where {glossary}"
