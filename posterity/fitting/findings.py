"""A fit's part of the results document."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from posterity.errors import located
from posterity.fitting.description import describe_model
from posterity.posterior.documents import Document, json_safe

if TYPE_CHECKING:
    from posterity.fitting.fit import Fit


def findings(fit: "Fit") -> Document:
    """Return everything that the fit's specification asks for, as strict JSON."""
    spec, posterior = fit.model.spec, fit.posterior
    document = describe_model(fit.model)
    for name, row in fit.summary().to_dict("index").items():
        document["parameters"][name] = row | document["parameters"][name]
    effects = {}
    for name, asked in spec.effects.items():
        with located(f"effects.{name}"):
            effects[name] = fit.effect(asked)
    document |= {
        "interval": {
            "kind": fit.summary_spec.interval,
            "probability": fit.summary_spec.probability,
        },
        "ratios": fit.ratios().to_dict("index"),
        "diagnostics": asdict(posterior.diagnostics),
        "sampler": asdict(posterior.record),
        "loo": fit.loo().results(),
        "waic": fit.waic().results(),
        "sensitivity": fit.sensitivity().results(),
        "hypotheses": {name: fit.hypothesis(t).results() for name, t in spec.hypotheses.items()},
        "effects": {name: effect.rows() for name, effect in effects.items()},
        "effect_details": {name: effect.details() for name, effect in effects.items()},
    }
    if fit.bayes_factors:
        document |= _marginal(fit)
    safe: Document = json_safe(document | {"warnings": _warnings(document)})
    return safe


def _marginal(fit: "Fit") -> Document:
    found = fit.log_marginal()
    if found.known:
        return {"log_marginal": found.value, "log_marginal_error": found.error}
    note = "Bridge sampling could not estimate the marginal likelihood."
    return {"log_marginal": None, "log_marginal_error": None, "log_marginal_note": note}


def _warnings(document: Document) -> list[str]:
    """Return every sentence that should make a reader doubt the results."""
    effects = document["effect_details"].items()
    sentences = [
        *document["diagnostics"]["problems"],
        *document["sensitivity"]["notes"],
        document["loo"]["note"],
        document.get("log_marginal_note"),
        *(f"Effect `{name}`: {note}" for name, details in effects for note in details["notes"]),
    ]
    return [sentence for sentence in sentences if sentence]
