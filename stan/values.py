"""A response's top-level parameters as the Stan program's `value`: scalars with their own priors.

A simplex is there as stick-breaking shares, and a correlation matrix as partial correlations. Each
of those goes by the name of the weight or correlation whose place it takes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from posterity.arrays import Floats, Ints
from posterity.model.joint_priors import lkj_shapes, stick_shapes
from posterity.model.layout import Slots, names
from posterity.model.log_prior import concentrations, lkj_eta
from posterity.model.priors import Prior
from posterity.model.response import Response
from posterity.stan.codes import PriorCode


@dataclass(frozen=True, eq=False)
class Values:
    """The prior of each element of `value`, by name and in order."""

    priors: dict[str, Prior]

    @classmethod
    def of(cls, response: Response) -> "Values":
        priors = {name: parameter.prior for name, parameter in response.parameters.items()}
        if response.concentration:
            priors |= dict.fromkeys(names(response.layout.intercepts), Prior("flat"))
        for simplex in response.layout.simplexes:
            del priors[simplex[-1].name]
            for slot, (a, b) in zip(
                simplex, stick_shapes(concentrations(response, simplex)), strict=False
            ):
                priors[slot.name] = Prior("beta", (a, b, 0), 0, 1)
        for term in response.layout.groups:
            if term.correlations:
                shapes = lkj_shapes(lkj_eta(response, term), len(term.sds))
                for slot, shape in zip(term.correlations, shapes, strict=True):
                    priors[slot.name] = Prior("beta", (shape, shape, -1), -1, 1)
        return cls(priors)

    def __len__(self) -> int:
        return len(self.priors)

    @cached_property
    def place(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.priors)}

    def at(self, slots: Slots) -> Ints:
        """Return the places of `slots`, from 0."""
        return np.array([self.place[slot.name] for slot in slots], dtype=np.int64)

    @cached_property
    def lowest(self) -> Floats:
        return np.array([prior.lowest for prior in self.priors.values()], dtype=float)

    @cached_property
    def highest(self) -> Floats:
        return np.array([prior.highest for prior in self.priors.values()], dtype=float)

    def unconstrained(self, value: Floats) -> tuple[Floats, Floats]:
        """Return `value` on Stan's unconstrained scale, and the slope of the way back."""
        above = np.where(np.isfinite(self.lowest), value - self.lowest, 1)
        below = np.where(np.isfinite(self.highest), self.highest - value, 1)
        width = np.where(np.isfinite(self.highest), above + below, 1)
        return np.where(
            np.isfinite(self.lowest), np.log(above / below), value
        ), above * below / width

    def to_stan(self) -> dict[str, Any]:
        priors = self.priors.values()
        return {
            "n_values": len(self),
            "prior": [PriorCode[prior.name.upper()] for prior in priors],
            "prior_arguments": np.array([(*p.arguments, 0, 0, 0)[:3] for p in priors], dtype=float),
            # JSON has no infinity, so CmdStan reads it from text.
            "lowest": [x if np.isfinite(x) else "-Inf" for x in self.lowest.tolist()],
            "highest": [x if np.isfinite(x) else "Inf" for x in self.highest.tolist()],
        }
