"""Summaries of a model's parameters, of their ratios, and of anything derived from them."""

import numpy as np
import pandas as pd

from posterity.arrays import Floats
from posterity.model.draws import Draws
from posterity.model.model import Model
from posterity.model.response import Response
from posterity.posterior.diagnostics import Convergence, monte_carlo_error
from posterity.posterior.summary import summarise
from posterity.spec.settings import SummarySpec

NEGLIGIBLE_SD = 0.1
NEGLIGIBLE_PROBABILITY = 0.01

_SLOPES = ("b", "bcs", "bsp")
_NEGLIGIBLE_ON_LINK = {"logit": 0.181, "probit": 0.1, "cloglog": 0.1, "log": 0.1}
_NEGLIGIBLE_LOGNORMAL = 0.01


def estimate(
    values: Floats, chains: int, spec: SummarySpec, rope: Floats | float = np.nan
) -> dict[str, Floats]:
    """Return the SUMMARY columns of (draws, k) values, and the Monte Carlo error of their means."""
    by_chain = values.reshape(chains, len(values) // chains, values.shape[1])
    return summarise(values, spec, rope) | {"mcse": monte_carlo_error(by_chain)}


def parameter_table(
    model: Model, draws: Draws, convergence: Convergence, spec: SummarySpec
) -> pd.DataFrame:
    """Return a row for each summarised parameter."""
    ropes = default_ropes(model)
    summary = summarise(draws.columns(list(ropes)), spec, np.array(list(ropes.values())))
    meanings = [parameter.meaning for parameter in model.parameters]
    columns = {**summary, **vars(convergence), "meaning": meanings}
    return pd.DataFrame(columns, index=pd.Index(list(ropes), name="parameter"))


def ratio_table(model: Model, draws: Draws, spec: SummarySpec) -> pd.DataFrame:
    """Summarise coefficients' exponentials. `pd` and `rope` are about 1, so the coefficients'."""
    kinds, ropes = _ratio_kinds(model), default_ropes(model)
    values = draws.columns(list(kinds))
    logs = summarise(values, spec, np.array([ropes[name] for name in kinds]))
    with np.errstate(over="ignore"):
        ratios = estimate(np.exp(values), draws.chains, spec)
    columns = {**ratios, "pd": logs["pd"], "rope": logs["rope"], "kind": list(kinds.values())}
    return pd.DataFrame(columns, index=pd.Index(list(kinds), name="parameter"))


def default_ropes(model: Model) -> dict[str, float]:
    """Return the half-width of each parameter's region near zero; NaN unless it is a location."""
    widths = {response.name: _negligible_coefficient(response) for response in model.responses}
    return {
        p.name: widths[p.response] if p.kind in ("Intercept", *_SLOPES) else np.nan
        for p in model.parameters
    }


def _ratio_kinds(model: Model) -> dict[str, str]:
    """Return "odds ratio" or "ratio" for each coefficient whose exponential is one."""
    kinds = {}
    for response in model.responses:
        family = response.family
        if family.link not in ("logit", "log") and family.support != "positive":
            continue
        columns = zip(response.layout.population, response.design.population, strict=True)
        cell_means = {slot.name for slot, column in columns if column.replaces_intercept}
        for name, parameter in response.parameters.items():
            if parameter.kind in _SLOPES and name not in cell_means:
                kinds[name] = "odds ratio" if family.link == "logit" else "ratio"
    return kinds


def _negligible_coefficient(response: Response) -> float:
    if response.family.support == "positive":
        return _NEGLIGIBLE_LOGNORMAL
    if response.family.continuous:
        return NEGLIGIBLE_SD * response.sd
    return _NEGLIGIBLE_ON_LINK[response.family.link]
