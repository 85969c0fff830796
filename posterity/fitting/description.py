"""What can be said about a model before it is fitted."""

from posterity.model.model import Model
from posterity.model.response import Response
from posterity.posterior.documents import Document


def describe_model(model: Model) -> Document:
    """Return the part of a model's results document that needs no draws."""
    rows, spec = model.rows, model.spec
    return {
        "n": rows.n,
        "formula": list(spec.formula),
        "family": [str(response.family) for response in model.responses],
        "sigma": spec.sigma,
        "disc": spec.disc,
        "method": spec.method,
        "approximate": spec.method != "sample",
        "rows": {"used": rows.n, "dropped": rows.dropped, "missing": dict(rows.missing)},
        "notes": list(model.notes),
        "responses": {response.name: _describe(response) for response in model.responses},
        "priors": [
            {"label": label, "prior": text, "stated": stated}
            for label, text, stated in model.priors
        ],
        "parameters": {
            parameter.name: {
                "meaning": parameter.meaning,
                "kind": parameter.kind,
                "response": parameter.response,
                "prior": str(parameter.prior),
                "stated": parameter.stated,
            }
            for parameter in model.parameters
        },
    }


def _describe(response: Response) -> Document:
    family = response.family
    return {
        "formula": response.formula.text,
        "family": str(family),
        "link": family.link,
        "continuous": family.continuous,
        "ordinal": family.ordinal,
        "categories": list(response.categories),
        "codings": {name: coding.to_json() for name, coding in response.codings.items()},
    }
