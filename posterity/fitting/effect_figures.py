"""Condition means, simple slopes and Johnson-Neyman plots, which lay their own grids."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from posterity.errors import InputError, suggestion
from posterity.fitting.result_figures import estimates_table, plot_effect, quantity_of
from posterity.model.response import Response
from posterity.plots.profiles import MOST_POINTS, johnson_neyman_plot
from posterity.plots.style import MOST_SERIES
from posterity.posterior.effects import Effect, compute_effect
from posterity.posterior.grid import lay_grid
from posterity.spec.models import EffectSpec
from posterity.spec.reading import validated

if TYPE_CHECKING:
    from posterity.fitting.fit import Fit

CURVE_POINTS = 21
_MOST_VALUES = 20_000_000
_FEWEST_DRAWS = 400


def small_factors(response: Response) -> list[str]:
    """Return the predictors with few enough levels to set side by side."""
    levels = response.levels
    return [name for name in response.predictors if 1 < len(levels.get(name, ())) <= MOST_POINTS]


def plot_means(fit: "Fit", by: str | Sequence[str] = (), response: str | None = None) -> Figure:
    """Draw the expected response in each condition: by default, of the first two factors."""
    modelled = fit.model.response(response)
    if not by:
        first, *others = small_factors(modelled) or _refuse_no_factor("by")
        second = [name for name in others if len(modelled.levels[name]) <= MOST_SERIES][:1]
        by = [first] if modelled.family.ordinal else [first, *second]
    return _drawn(_effect(fit, modelled, type="predictions", by=by, scale=_scale(modelled)))


def plot_differences(
    fit: "Fit", variable: str | None = None, response: str | None = None
) -> Figure:
    """Draw each level's difference from the first: by default, of the first factor."""
    modelled = fit.model.response(response)
    variable = variable or (small_factors(modelled) or _refuse_no_factor("variable"))[0]
    scale = _scale(modelled)
    return _drawn(_effect(fit, modelled, type="comparisons", variable=variable, scale=scale))


def plot_simple_slopes(
    fit: "Fit", variable: str, moderator: str, response: str | None = None, groups: str = "observed"
) -> Figure:
    """Draw the response along `variable`, at the moderator's mean and one SD either side.

    A moderator with levels, or with five values or fewer, gets a curve for each.
    """
    modelled = fit.model.response(response)
    at = {variable: _span(fit, modelled, variable, points=CURVE_POINTS // 2)}
    return _drawn(
        _effect(
            fit, modelled, type="predictions", by=[moderator], at=at, scale="mean", groups=groups
        )
    )


def plot_johnson_neyman(
    fit: "Fit", variable: str, moderator: str, response: str | None = None, groups: str = "observed"
) -> Figure:
    """Draw the slope of `variable` across the moderator's range."""
    modelled = fit.model.response(response)
    at = {moderator: _span(fit, modelled, moderator, CURVE_POINTS)}
    effect = _effect(
        fit, modelled, type="slopes", variable=variable, at=at, scale="mean", groups=groups
    )
    table = estimates_table(effect.rows(), x=at[moderator])
    return johnson_neyman_plot(table, moderator, quantity_of(effect.details()))


def _refuse_no_factor(option: str) -> list[str]:
    raise InputError(f"The model has no factor of a few levels. Name a column as `{option}`.")


def _scale(response: Response) -> str | None:
    return "cumulative" if len(response.categories) > MOST_POINTS else None


def _span(fit: "Fit", response: Response, column: str, points: int) -> list[float]:
    """Return evenly spaced values over a numeric predictor's observed range."""
    numeric = [name for name in response.predictors if is_numeric(response, name)]
    if column not in numeric:
        raise InputError(f"`{column}` is not a numeric predictor. {suggestion(column, numeric)}")
    values = fit.model.rows.cells[column]
    return [float(value) for value in np.linspace(values.min(), values.max(), points)]


def is_numeric(response: Response, column: str) -> bool:
    """Tell whether a predictor can take any number, having neither levels nor group labels."""
    return column not in response.levels and column not in response.group_columns


def _effect(fit: "Fit", response: Response, **keys: Any) -> Effect:
    """Compute an effect over all rows, from fewer draws where that would be slow."""
    grid = lay_grid(fit.model, validated(EffectSpec, {**keys, "response": response.name}))
    draws, rows = fit.posterior.draws, fit.model.rows
    values = len(rows.cells) * len(grid.points) * max(1, len(response.categories))
    affordable = max(_FEWEST_DRAWS, _MOST_VALUES // values)
    if affordable < len(draws):
        draws = draws.take(np.linspace(0, len(draws) - 1, affordable, dtype=np.int64))
    return compute_effect(grid, rows, draws, fit.summary_spec, fit.seed)


def _drawn(effect: Effect) -> Figure:
    return plot_effect(effect.rows(), effect.details())
