"""How far each parameter moves when the priors or the likelihood are raised to a power near 1.

See Kallioinen et al. (2024), doi:10.1007/s11222-023-10366-5.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from posterity.arrays import Floats
from posterity.errors import listed
from posterity.model.draws import Draws
from posterity.model.model import Model
from posterity.posterior.documents import Document, json_safe
from posterity.posterior.psis import arviz_arrays, smooth

THRESHOLD = 0.05
CONFLICT, PRIOR_DECIDES = "prior-data conflict", "prior decides"

_POWERS = (1 / 1.01, 1.01)
_ADVICE = {
    CONFLICT: "The prior conflicts with the data for {names}, chiefly through {priors}. "
    "Check that it is on the scale of the data.",
    PRIOR_DECIDES: "The data say little about {names}, so the prior decides, chiefly {priors}.",
}
_PRIORS_NAMED = 3


def power_sensitivity(values: Floats, log_density: Floats) -> Floats:
    """Return the sensitivity of (draws, k) values to the power of a (draws,) density.

    It is the cumulative Jensen-Shannon distance moved for each doubling of the power.
    """
    sense = arviz_arrays().power_scale_sense
    lower, upper = np.exp(smooth(np.outer(np.subtract(_POWERS, 1), log_density))[0])
    with np.errstate(invalid="ignore"):
        found = [sense(column[None], lower[None], upper[None], *_POWERS) for column in values.T]
    return np.where(np.ptp(values, axis=0) == 0, 0.0, np.ravel(found))


def check_priors(model: Model, draws: Draws, log_likelihood: Floats) -> Document:
    """Return each parameter's sensitivities and diagnosis, and notes that name those at risk."""
    names = [parameter.name for parameter in model.parameters]
    values, log_priors = draws.columns(names), model.log_priors(draws)
    to_prior = power_sensitivity(values, sum(log_priors.values(), np.zeros(len(draws))))
    to_likelihood = power_sensitivity(values, log_likelihood)
    parameters = {
        name: {"prior": prior, "likelihood": likelihood, "diagnosis": _diagnosis(prior, likelihood)}
        for name, prior, likelihood in zip(names, to_prior, to_likelihood, strict=True)
    }
    notes = list(_notes(model, draws, parameters, log_priors))
    return {"threshold": THRESHOLD, "parameters": json_safe(parameters), "notes": notes}


def _diagnosis(prior: float, likelihood: float) -> str | None:
    if prior >= THRESHOLD:
        return CONFLICT if likelihood >= THRESHOLD else PRIOR_DECIDES
    return None


def _notes(
    model: Model, draws: Draws, parameters: Mapping[str, Document], log_priors: Mapping[str, Floats]
) -> Iterator[str]:
    flagged = defaultdict(list)
    for name, found in parameters.items():
        flagged[found["diagnosis"]].append(name)
    texts = {label: text for label, text, _ in model.priors}
    for diagnosis, advice in _ADVICE.items():
        if names := flagged[diagnosis]:
            labels = _strongest_priors(draws.columns(names), log_priors)[:_PRIORS_NAMED]
            priors = " and ".join(f"{texts[label]} on `{label}`" for label in labels)
            yield advice.format(names=listed(names), priors=priors)


def _strongest_priors(values: Floats, log_priors: Mapping[str, Floats]) -> list[str]:
    """Return the priors that pull hardest on some column of `values`.

    The rate at which a prior's power moves a quantity's mean is their covariance; the quantities
    here are each column and its squared deviation.
    """
    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    densities = np.array(list(log_priors.values()))
    densities -= densities.mean(axis=1, keepdims=True)
    pull = np.hypot(densities @ standard, densities @ standard**2 / 2)
    labels = list(log_priors)
    return list(dict.fromkeys(labels[place] for place in pull.argmax(axis=0)))
