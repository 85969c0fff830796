"""Bayesian modelling from one analysis file, or from Python.

Names are imported on first use, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from posterity.errors import InputError, PosterityError

if TYPE_CHECKING:
    from posterity.fitting.anova import anova
    from posterity.fitting.api import fit
    from posterity.fitting.codings import contrasts
    from posterity.fitting.comparison import compare
    from posterity.fitting.simulation import simulate
    from posterity.flows.api import run
    from posterity.steps.loading import load

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "PosterityError",
    "anova",
    "compare",
    "contrasts",
    "fit",
    "load",
    "run",
    "simulate",
]

_HOMES = {
    "anova": "fitting.anova",
    "compare": "fitting.comparison",
    "contrasts": "fitting.codings",
    "fit": "fitting.api",
    "load": "steps.loading",
    "run": "flows.api",
    "simulate": "fitting.simulation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'posterity' has no attribute {name!r}")
    return getattr(import_module(f"posterity.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
