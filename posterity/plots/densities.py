"""Posterior densities, with their intervals or beside their priors."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from posterity.plots.canvas import Layout, panels, without_y_axis
from posterity.plots.smoothing import central_range, density_curve
from posterity.plots.style import BLUE, PALE_BLUE, area_key, curve_style, line_key


def density_plot(
    draws: pd.DataFrame, summary: pd.DataFrame, interval: str, notes: Sequence[str] = ()
) -> Figure:
    """Draw each column's density, with the `mean`, `lower` and `upper` of its row in `summary`."""
    legend = {interval: area_key(PALE_BLUE), "Mean": line_key(marker="|", ls="", ms=10, c=BLUE)}
    figure, grid = _grid(list(draws.columns), "Density", legend, notes)
    for axes, name in zip(grid, draws.columns, strict=True):
        values = draws[name].to_numpy()
        mean, lower, upper = (summary[key][name] for key in ("mean", "lower", "upper"))
        low, high = central_range(values)
        x, y = density_curve(values, min(low, lower), max(high, upper))
        if len(x):
            inside = np.concatenate([[lower], x[(x > lower) & (x < upper)], [upper]])
            axes.fill_between(inside, np.interp(inside, x, y), color=PALE_BLUE, linewidth=0)
            axes.plot(x, y, **curve_style(0))
        axes.plot(
            [mean, mean], [0, np.interp(mean, x, y) if len(x) else 1], color=BLUE, linewidth=1
        )
        axes.set_ylim(bottom=0)
    return figure


def prior_plot(posterior: pd.DataFrame, prior: pd.DataFrame, notes: Sequence[str] = ()) -> Figure:
    """Draw each column's prior and posterior density, scaled to the same height."""
    legend = {"Posterior": line_key(**curve_style(0)), "Prior": line_key(**curve_style(1))}
    notes = ["Each curve is scaled to its own peak.", *notes]
    figure, grid = _grid(list(posterior), "Density", legend, notes)
    for axes, name in zip(grid, posterior, strict=True):
        after, before = posterior[name].to_numpy(), prior[name].to_numpy()
        narrow, wide = central_range(after), central_range(before, tail=0.05)
        both = np.clip([min(*narrow, *wide), max(*narrow, *wide)], before.min(), before.max())
        for series, (x, y) in enumerate(
            [density_curve(after, *narrow), density_curve(before, *both)]
        ):
            axes.plot(x, y / y.max(initial=0), **curve_style(series))
        axes.set_ylim(0, 1.05)
    return figure


def _grid(
    names: Sequence[object], y_label: str, legend: Mapping[str, Artist], notes: Sequence[str]
) -> tuple[Figure, list[Axes]]:
    columns = 2
    figure, grid = panels(
        Layout(
            [str(name) for name in names],
            [y_label if index % columns == 0 else "" for index in range(len(names))],
            columns=columns,
            height=0.85 if len(names) > 1 else 1.8,
            y_ticks=0.05,
            legend=legend,
            notes=notes,
        )
    )
    for axes in grid:
        without_y_axis(axes)
    return figure, grid
