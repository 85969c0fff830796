"""Parameters with the priors in force: each stated prior goes to the parameters that it names."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from posterity.errors import InputError, located, suggestion
from posterity.model.layout import Layout, Slot
from posterity.model.priors import Prior, parse_prior

COEFFICIENT_KINDS = ("b", "bcs", "bsp", "b_sigma", "b_disc")
INTERCEPT_KINDS = ("Intercept", "Intercept_sigma")

LOWEST = {"sigma": 0.0, "sd": 0.0, "shape": 0.0, "ndt": 0.0, "nu": 1.0}
_JOINT_PRIOR = {"cor": "lkj", "simo": "dirichlet"}


@dataclass(frozen=True)
class Parameter:
    """A summarised parameter. Those that share one joint prior share its `prior_label`."""

    name: str
    kind: str
    response: str
    meaning: str
    prior: Prior
    stated: bool
    prior_label: str


def read_priors(texts: Mapping[str, str], layouts: Iterable[Layout]) -> dict[str, Prior]:
    """Parse the stated priors, refusing any that matches no parameter."""
    keys = dict.fromkeys(
        key for layout in layouts for slot in layout.slots for key in slot.keys[::-1]
    )
    priors = {}
    for key, text in texts.items():
        with located(f"priors.{key}"):
            if key not in keys:
                raise InputError(
                    f"The model has no parameter or class `{key}`. {suggestion(key, keys)}"
                )
            priors[key] = parse_prior(text)
    return priors


def with_priors(
    response: str,
    layout: Layout,
    stated: Mapping[str, Prior],
    defaults: Mapping[str, Prior],
    least_response: float,
) -> dict[str, Parameter]:
    """Return the layout's parameters by name, each with its most specific prior."""
    steps = Counter(slot.keys[0] for simplex in layout.simplexes for slot in simplex)
    parameters = {}
    for slot in layout.slots:
        key = next((key for key in slot.keys if key in stated), None)
        prior = defaults[slot.name] if key is None else stated[key]
        with located(f"priors.{key}"):
            if key is not None:
                _check_suits(prior, slot, steps[slot.keys[0]])
            if not prior.joint:
                highest = least_response if slot.kind == "ndt" else math.inf
                prior = prior.within(LOWEST.get(slot.kind, -math.inf), highest)
        shared = slot.keys[1] if slot.kind == "Intercept" else slot.keys[0]
        parameters[slot.name] = Parameter(
            slot.name,
            slot.kind,
            response,
            slot.meaning,
            prior,
            stated=key is not None,
            prior_label=shared if prior.joint else slot.name,
        )
    return parameters


def _check_suits(prior: Prior, slot: Slot, steps: int) -> None:
    wanted = _JOINT_PRIOR.get(slot.kind)
    if wanted and prior.name != wanted:
        raise InputError(f"`{slot.name}` takes only a prior such as `{wanted}(1)`, not `{prior}`.")
    if prior.joint and not wanted:
        user = next(kind for kind, name in _JOINT_PRIOR.items() if name == prior.name)
        raise InputError(
            f"`{prior}` is a prior for `{user}`. Give `{slot.name}` one such as `normal(0, 1)`."
        )
    if slot.kind == "simo" and len(prior.arguments) not in (1, steps):
        raise InputError(
            f"`{slot.keys[0]}` has {steps} steps, but `{prior}` has {len(prior.arguments)} "
            "concentrations. Give one for each step, or one for all."
        )
