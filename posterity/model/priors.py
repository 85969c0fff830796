"""Prior distributions, in Stan's parameterisation and truncated to a parameter's range."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import scipy

from posterity.arrays import Floats
from posterity.design.call import parse_call
from posterity.errors import InputError, suggestion

_INF = math.inf
_LOCATIONS = ("mean", "location", "lower", "upper")  # every other argument is positive
_ONE_SD = (0.1587, 0.5, 0.8413)


@dataclass(frozen=True)
class _Form:
    """A distribution's arguments, where it starts, and its name and arguments in SciPy."""

    arguments: tuple[str, ...]
    lowest: float = -_INF
    scipy_name: str = ""
    to_scipy: Callable[..., tuple[float, ...]] = lambda *same: same


FORMS = {
    "flat": _Form(()),
    "normal": _Form(("mean", "sd"), -_INF, "norm"),
    "student_t": _Form(("df", "location", "scale"), -_INF, "t"),
    "cauchy": _Form(("location", "scale"), -_INF, "cauchy"),
    "logistic": _Form(("location", "scale"), -_INF, "logistic"),
    "uniform": _Form(("lower", "upper"), -_INF, "uniform", lambda a, b: (a, b - a)),
    "exponential": _Form(("rate",), 0, "expon", lambda rate: (0, 1 / rate)),
    "gamma": _Form(("shape", "rate"), 0, "gamma", lambda a, rate: (a, 0, 1 / rate)),
    "inv_gamma": _Form(("shape", "scale"), 0, "invgamma", lambda a, scale: (a, 0, scale)),
    "lognormal": _Form(("mean", "sd"), 0, "lognorm", lambda mean, sd: (sd, 0, math.exp(mean))),
    # These two are priors on a whole correlation matrix or simplex: see joint_priors.py.
    "lkj": _Form(("eta",)),
    "dirichlet": _Form(("concentration",)),
}


@dataclass(frozen=True)
class Prior:
    """A distribution, confined to the range from `lowest` to `highest`."""

    name: str
    arguments: tuple[float, ...] = ()
    lowest: float = -_INF
    highest: float = _INF

    def __str__(self) -> str:
        shown = ", ".join(f"{argument:.7g}" for argument in self.arguments)
        return f"{self.name}({shown})" if shown else self.name

    @property
    def joint(self) -> bool:
        """Whether it is a prior on several parameters at once."""
        return self.name in ("lkj", "dirichlet")

    @property
    def proper(self) -> bool:
        return self.name != "flat"

    def within(self, lowest: float, highest: float) -> "Prior":
        """Return it confined to the part of a parameter's range where it has any density."""
        start, end = self.arguments if self.name == "uniform" else (FORMS[self.name].lowest, _INF)
        if max(lowest, start) >= min(highest, end):
            raise InputError(
                f"{self} allows no value in the parameter's range, {lowest:g} to {highest:g}. "
                "Choose a prior that overlaps it."
            )
        if self.name == "flat" and highest < _INF:
            return Prior("uniform", (lowest, highest), lowest, highest)
        return Prior(self.name, self.arguments, max(lowest, start), min(highest, end))

    def log_density(self, x: Floats) -> Floats:
        inside = (x >= self.lowest) & (x <= self.highest)
        density = self._scipy("logpdf", x) - self.log_mass() if self.proper else 0.0
        return np.where(inside, density, -np.inf)

    def log_mass(self) -> float:
        """Return the log of the share of the whole distribution that lies in range."""
        if self.lowest == -_INF:
            return 0.0
        with np.errstate(divide="ignore"):
            return float(np.log(-np.diff(self._survival_at_ends())[0]))

    def quantile(self, shares: Floats) -> Floats:
        first, last = self._survival_at_ends()
        quantiles = self._scipy("isf", first + (last - first) * shares)
        return np.asarray(quantiles.clip(self.lowest, self.highest))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.quantile(rng.random(count))

    def _survival_at_ends(self) -> Floats:
        return self._scipy("sf", np.array([self.lowest, self.highest]))

    def _scipy(self, method: str, x: Floats) -> Floats:
        form = FORMS[self.name]
        function: Any = getattr(getattr(scipy.stats, form.scipy_name), method)
        return np.asarray(function(x, *form.to_scipy(*self.arguments)))


@lru_cache(maxsize=256)
def bulk(prior: Prior) -> Floats:
    """Return roughly a proper prior's median, between the points one SD either side of it."""
    if prior.name in ("normal", "student_t", "cauchy", "logistic"):
        location, scale = prior.arguments[-2:]
        return np.array([location - scale, location, location + scale])
    return prior.quantile(np.array(_ONE_SD))


def parse_prior(text: str) -> Prior:
    """Read a prior such as `normal(0, 1)`."""
    name, arguments = parse_call(text)
    if name not in FORMS:
        raise InputError(f"There is no prior `{name}`. {suggestion(name, FORMS)}")
    wanted = FORMS[name].arguments
    if name == "dirichlet" and arguments:
        wanted *= len(arguments)
    if len(arguments) != len(wanted):
        usage = f"{name}({', '.join(wanted)})" if wanted else name
        raise InputError(f"`{text}` has the wrong number of arguments. Write `{usage}`.")
    for role, value in zip(wanted, arguments, strict=True):
        if not math.isfinite(value) or (value <= 0 and role not in _LOCATIONS):
            must_be = "finite" if role in _LOCATIONS else "positive"
            raise InputError(f"In `{text}` the {role} is {value:g}. Make it a {must_be} number.")
    if name == "uniform" and arguments[0] >= arguments[1]:
        raise InputError(f"`{text}` has no width. Put the lower end first.")
    if name == "lognormal" and abs(arguments[0]) > 700:
        raise InputError(f"`{text}` is out of range. Give the mean and SD of the log.")
    return Prior(name, arguments)
