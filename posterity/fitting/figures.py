"""Figures of a fit: everything behind `Fit.plot`."""

from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from posterity.errors import InputError, listed, suggestion
from posterity.fitting import effect_figures, predictive_figures
from posterity.fitting.result_figures import of_kind
from posterity.model.draws import Draws
from posterity.model.parameters import COEFFICIENT_KINDS
from posterity.plots.densities import density_plot, prior_plot
from posterity.plots.intervals import interval_plot
from posterity.plots.notation import first_of, interval_name
from posterity.plots.traces import trace_plot
from posterity.posterior.summary import summarise

if TYPE_CHECKING:
    from posterity.fitting.fit import Fit

Names = str | Sequence[str] | None

_MOST_DENSITIES = 6
MOST_PRIORS = 4
_MOST_TRACES = 2
_PRIOR_DRAWS = 4_000


def plot_fit(fit: "Fit", kind: str = "intervals", **options: Any) -> Figure:
    """Draw one kind of figure. `options` are the arguments of that kind's function."""
    draw = of_kind(kind, _PLOTS)
    takes = signature(draw)
    try:
        takes.bind(fit, **options)
    except TypeError as error:
        known = listed(list(takes.parameters)[1:])
        raise InputError(f"A `{kind}` plot takes {known}: {error}.") from None
    return draw(fit, **options)


def plot_intervals(fit: "Fit", parameters: Names = None) -> Figure:
    """Draw the parameters' means and intervals: by default the coefficients, if there are any."""
    every = fit.model.parameters
    coefficients = [p.name for p in every if p.kind in COEFFICIENT_KINDS]
    names, _ = _chosen(fit, parameters, coefficients or [p.name for p in every], len(every))
    table = _summary(fit, names).assign(label=names)
    return interval_plot(table, f"Mean and {_interval(fit)}", 0 if coefficients else None)


def plot_densities(fit: "Fit", parameters: Names = None) -> Figure:
    """Draw the parameters' posterior densities with their intervals."""
    names, note = _chosen(fit, parameters, _by_interest(fit), _MOST_DENSITIES)
    draws = _frame(fit.posterior.draws, names)
    return density_plot(draws, _summary(fit, names), _interval(fit), [note])


def plot_priors(fit: "Fit", parameters: Names = None) -> Figure:
    """Draw the parameters' priors beside their posteriors."""
    names, note = _chosen(fit, parameters, _by_interest(fit), MOST_PRIORS)
    prior = fit.prior_draws(_PRIOR_DRAWS)
    if prior is None:
        raise predictive_figures.improper_prior()
    return prior_plot(_frame(fit.posterior.draws, names), _frame(prior, names), [note])


def plot_traces(fit: "Fit", parameters: Names = None) -> Figure:
    """Draw traces and ranks: by default of the parameters with the least effective sample size."""
    if fit.model.spec.method == "laplace":
        raise InputError('A Laplace approximation has no chains. Fit with `method = "sample"`.')
    order = np.nan_to_num(fit.posterior.convergence.ess_bulk).argsort()
    slowest = [fit.model.parameters[index].name for index in order]
    names, note = _chosen(fit, parameters, slowest, _MOST_TRACES)
    chains = fit.posterior.draws.by_chain(names)
    note = note and f"{note[:-1]}, those of least ESS."
    return trace_plot({name: chains[..., index] for index, name in enumerate(names)}, [note])


def _chosen(fit: "Fit", asked: Names, default: list[str], most: int) -> tuple[list[str], str]:
    """Return the parameters asked for, or else the first defaults with a note of the rest."""
    if not asked:
        return default[:most], first_of(most, len(default), "parameters")
    names = list(dict.fromkeys([asked] if isinstance(asked, str) else asked))
    known = fit.posterior.draws.names
    for name in names:
        if name not in known:
            raise InputError(f"The model has no parameter `{name}`. {suggestion(name, known)}")
    return names, ""


def _by_interest(fit: "Fit") -> list[str]:
    """Return the parameters' names, coefficients first and intercepts last."""
    ranked = sorted(
        fit.model.parameters, key=lambda p: (p.kind not in COEFFICIENT_KINDS, p.kind == "Intercept")
    )
    return [parameter.name for parameter in ranked]


def _frame(draws: Draws, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(draws.columns(names), columns=names)


def _summary(fit: "Fit", names: list[str]) -> pd.DataFrame:
    values = fit.posterior.draws.columns(names)
    return pd.DataFrame(summarise(values, fit.summary_spec), index=names)


def _interval(fit: "Fit") -> str:
    return interval_name(fit.summary_spec.interval, fit.summary_spec.probability)


_PLOTS: Mapping[str, Callable[..., Figure]] = {
    "intervals": plot_intervals,
    "densities": plot_densities,
    "priors": plot_priors,
    "traces": plot_traces,
    "predictive": predictive_figures.plot_predictive,
    "prior_predictive": predictive_figures.plot_prior_predictive,
    "violins": predictive_figures.plot_violins,
    "means": effect_figures.plot_means,
    "differences": effect_figures.plot_differences,
    "simple_slopes": effect_figures.plot_simple_slopes,
    "johnson_neyman": effect_figures.plot_johnson_neyman,
}
