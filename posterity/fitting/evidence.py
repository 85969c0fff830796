"""What a marginal likelihood needs of a model's priors, and the form that it comes in."""

import math
from dataclasses import dataclass

from posterity.errors import InputError, listed
from posterity.model.model import Model
from posterity.model.parameters import COEFFICIENT_KINDS


@dataclass(frozen=True)
class Estimate:
    """The log of a quantity, and its standard error. An infinite error means unknown."""

    value: float
    error: float

    @property
    def known(self) -> bool:
        return math.isfinite(self.value + self.error)

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value + other.value, (self.error**2 + other.error**2) ** 0.5)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + Estimate(-other.value, other.error)


def check_evidence(model: Model) -> None:
    """Refuse a model whose marginal likelihood would rest on a prior that nobody chose."""
    if improper := [p.name for p in model.parameters if not p.prior.proper]:
        raise InputError(
            f"Bayes factors need proper priors, and that of {listed(improper)} is flat. "
            "State one such as `normal(0, 1)`."
        )
    coefficients = [p for p in model.parameters if p.kind in COEFFICIENT_KINDS]
    if unstated := [p for p in coefficients if not p.stated]:
        key = unstated[0].kind if unstated[0].kind.startswith("b_") else "b"
        raise InputError(
            f"Bayes factors depend on the coefficients' priors, and none is stated for "
            f'{listed(p.name for p in unstated)}. Add one, as in `priors.{key} = "normal(0, 1)"`.'
        )
