"""The sections of an ANOVA's results, as documents."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np

from posterity.gprior.columns import Term
from posterity.gprior.design import AnovaDesign
from posterity.gprior.evidence import Integrator, inclusion
from posterity.gprior.prior import Evidence
from posterity.gprior.space import Terms
from posterity.model.draws import Draws
from posterity.posterior.diagnostics import Convergence
from posterity.posterior.documents import Document, records
from posterity.posterior.summary import summarise
from posterity.spec.settings import SummarySpec

MULTIPLIERS = (0.25, 0.5, 1.0, 2**0.5, 2.0)
_BEST_MODELS = 5
_ROPE_SDS = 0.1


def describe_anova(design: AnovaDesign) -> Document:
    """Return what is known of the ANOVA before anything is computed."""
    return {
        "formula": design.spec.formula,
        "response": design.response,
        "n": design.rows.n,
        "dropped": design.rows.dropped,
        "missing": design.rows.missing,
        "space": design.spec.models,
        "scales": design.spec.scales.model_dump(),
        "random": [term.name for term in design.random],
        "balanced": design.balanced,
    }


def model_rows(found: Mapping[Terms, Evidence]) -> list[Document]:
    return [_row(model, evidence) for model, evidence in found.items()]


def inclusion_rows(design: AnovaDesign, found: Mapping[Terms, Evidence]) -> dict[str, Document]:
    return {term.name: asdict(value) for term, value in inclusion(design.terms, found).items()}


def all_notes(design: AnovaDesign, found: Mapping[Terms, Evidence]) -> list[str]:
    """Return the design's notes, and one more if an error bound could not be met."""
    worst = max(evidence.error for evidence in found.values())
    if worst <= design.error_bound:
        return list(design.notes)
    return [
        *design.notes,
        f"The error of some Bayes factors reaches {worst:.2%}, above the usual bound of "
        f"{design.error_bound:.1%}. See `error` for each.",
    ]


def robustness_rows(
    design: AnovaDesign, integrator: Integrator, found: Mapping[Terms, Evidence]
) -> list[Document]:
    """Return the Bayes factors of the first models and the full one, under other prior scales."""
    full = [design.terms] if design.terms in found else []
    models = list(dict.fromkeys([*list(found)[:_BEST_MODELS], *full]))
    at = {m: integrator.bayes_factors(models, m) for m in MULTIPLIERS if m != 1}
    at[1] = [found[model] for model in models]
    return [
        _row(model, at[multiplier][position], multiplier=multiplier)
        for position, model in enumerate(models)
        for multiplier in MULTIPLIERS
    ]


def parameter_rows(
    design: AnovaDesign, draws: Draws, convergence: Convergence, spec: SummarySpec
) -> dict[str, Document]:
    """Summarise `mu`, each fixed effect and `sigma2`."""
    effects = [meaning for term in design.terms for meaning in _meanings(design, term)]
    centred = ", with covariates at their means" if design.covariates else ""
    meanings = [f"the intercept: the unweighted mean{centred}", *effects, "the residual variance"]
    near_zero = _ROPE_SDS * design.cells.spread / np.sqrt(design.rows.n - 1)
    rope = np.append(np.full(len(effects) + 1, near_zero), np.nan)
    rows = records(summarise(draws.values, spec, rope) | vars(convergence))
    return {
        name: row | {"meaning": meaning}
        for name, row, meaning in zip(draws.names, rows, meanings, strict=True)
    }


def _meanings(design: AnovaDesign, term: Term) -> list[str]:
    levels = design.factors
    factors = [name for name in term.variables if name in levels]
    slope = f"the slope of {' times '.join(name for name in term.variables if name not in levels)}"
    if not factors:
        return [slope]
    less = "what lower-order terms give" if len(factors) > 1 else "its average over the levels"
    quantity = slope if term.has_covariate else "the mean"
    cells = product(*([f"{name} = {level}" for level in levels[name]] for name in factors))
    return [f"{quantity} at {', '.join(cell)}, less {less}" for cell in cells]


def _row(model: Terms, evidence: Evidence, **more: Any) -> Document:
    return {"terms": [term.name for term in model], **more, **vars(evidence)}
