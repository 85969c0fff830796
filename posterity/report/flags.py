"""Short warnings that stand beside the numbers they spoil."""

from collections.abc import Iterable

from posterity.posterior.documents import Document
from posterity.report.numbers import effective_size, fixed
from posterity.report.prose import code, names, series
from posterity.report.sections import succeeded

UNRELIABLE = "Unreliable: the fit failed its diagnostics"
_SENSITIVITY = {
    "prior-data conflict": "prior and data conflict",
    "prior decides": "the prior, not the data, decides",
}


def fit_flag(fit: Document) -> str:
    """Return what spoils every number of a model or an ANOVA, if anything does."""
    if not fit["diagnostics"]["ok"]:
        return UNRELIABLE
    return "Approximate (Laplace)" if fit.get("approximate") else ""


def run_flag(document: Document) -> str:
    """Return what spoils some numbers in a figure of all the models, if anything does."""
    failed = [n for n, m in succeeded(document, "models").items() if not m["diagnostics"]["ok"]]
    return f"Unreliable, for failed diagnostics: {names(failed)}" if failed else ""


def parameter_flag(fit: Document, name: str) -> str:
    """Return what spoils one parameter's estimate, if anything does."""
    problems = [] if fit["diagnostics"]["ok"] else _convergence_problems(fit["parameters"][name])
    flags = [f"Unreliable: {series(problems)}" if problems else fit_flag(fit)]
    if diagnosis := _diagnosis(fit, name):
        flags.append(diagnosis.capitalize())
    return ". ".join(filter(None, flags))


def hypothesis_flag(fit: Document, parameters: Iterable[str]) -> str:
    """Return what spoils a number that is made of these parameters, if anything does."""
    swayed = [f"For {code(name)}, {why}" for name in parameters if (why := _diagnosis(fit, name))]
    return ". ".join(filter(None, [fit_flag(fit), *swayed[:3]]))


def _diagnosis(fit: Document, name: str) -> str:
    sensitivity = fit.get("sensitivity", {}).get("parameters", {}).get(name, {})
    return _SENSITIVITY.get(sensitivity.get("diagnosis"), "")


def _convergence_problems(summary: Document) -> list[str]:
    # Imported here, since it loads pydantic and `show` should start without that.
    from posterity.posterior.diagnostics import MAX_RHAT, MIN_ESS_BULK, MIN_ESS_TAIL

    rhat, bulk, tail = summary["rhat"], summary["ess_bulk"], summary["ess_tail"]
    checks = [
        (rhat is not None and rhat > MAX_RHAT, f"R-hat {fixed(rhat, 3)}"),
        (bulk is not None and bulk < MIN_ESS_BULK, f"bulk ESS {effective_size(bulk)}"),
        (tail is not None and tail < MIN_ESS_TAIL, f"tail ESS {effective_size(tail)}"),
    ]
    return [text for failed, text in checks if failed]
