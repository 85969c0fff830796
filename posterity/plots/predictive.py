"""Observed responses beside those that a model simulates.

`observed` has shape (n,), and `simulated` (replicates, n).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from posterity.arrays import Floats, Ints
from posterity.plots.canvas import Layout, panels, without_y_axis
from posterity.plots.profiles import LevelTicks, draw_band, draw_points
from posterity.plots.smoothing import central_range, density_curve
from posterity.plots.style import (
    BLUE,
    INK,
    PALE_BLUE,
    RULE,
    area_key,
    curve_style,
    line_key,
    point_style,
)

_CURVES = 30
_MOST_BARS = 30
_GREY = "#CBD2D9"
_OBSERVED: dict[str, Any] = {"color": INK, "linewidth": 1.8}
_SIMULATED: dict[str, Any] = {"color": BLUE, "alpha": 0.35, "linewidth": 0.6}
_CUMULATIVE = "Share at or below"
_SIMULATED_RANGE = "Simulated: mean and 90% range"


def density_check(
    observed: Floats, simulated: Floats, response: str, notes: Sequence[str] = ()
) -> Figure:
    """Draw the observed density over those of some simulated data sets."""
    figure, (axes,) = panels(
        Layout([response], ["Density"], height=2, y_ticks=0.05, legend=_curve_keys(), notes=notes)
    )
    without_y_axis(axes)
    window = _window(observed, simulated)
    _draw_curves(axes, [density_curve(y, *window) for y in (observed, *simulated[:_CURVES])])
    return figure


def cumulative_check(
    observed: Floats, simulated: Floats, response: str, notes: Sequence[str] = ()
) -> Figure:
    """Draw distribution functions, which stay visible however much their spreads differ."""
    figure, (axes,) = panels(
        Layout([response], [_CUMULATIVE], height=2, legend=_curve_keys(), notes=notes)
    )
    ends = [*central_range(observed), *central_range(simulated, tail=0.1)]
    low, high = min(ends), max(ends)
    shares, reach = np.linspace(0.01, 0.99, 50), high - low
    bounded = [y.clip(low - reach, high + reach) for y in (observed, *simulated[:_CURVES])]
    _draw_curves(axes, [(np.quantile(y, shares), shares) for y in bounded])
    axes.set_xlim(low - 0.05 * reach, high + 0.05 * reach)
    return figure


def _curve_keys() -> dict[str, Artist]:
    return {"Observed": line_key(**_OBSERVED), "Simulated data sets": line_key(**_SIMULATED)}


def _draw_curves(axes: Axes, curves: Sequence[tuple[Floats, Floats]]) -> None:
    """Draw the first curve as observed, over the others as simulated."""
    observed, *simulated = curves
    axes.add_collection(LineCollection([np.column_stack(xy) for xy in simulated], **_SIMULATED))
    axes.plot(*observed, **_OBSERVED)
    axes.set_ylim(bottom=0)


def violin_check(
    observed: Floats,
    simulated: Floats,
    groups: "pd.Series[str]",
    response: str,
    notes: Sequence[str] = (),
) -> Figure:
    """Draw, for each level of the categorical `groups`, half a violin of each kind of data."""
    ticks = LevelTicks.of(list(groups.cat.categories))
    legend = {"Observed (left)": area_key(_GREY), "Simulated (right)": area_key(PALE_BLUE)}
    figure, (axes,) = panels(
        Layout([str(groups.name)], [response], x_ticks=ticks.height, legend=legend, notes=notes)
    )
    ticks.add_to(axes)
    window = _window(observed, simulated)
    for position in range(len(groups.cat.categories)):
        member = (groups.cat.codes == position).to_numpy()
        if not member.any():
            continue
        halves = (
            (observed[member], -1, _GREY, INK),
            (simulated[:, member].ravel(), 1, PALE_BLUE, BLUE),
        )
        for values, side, fill, line in halves:
            y, density = density_curve(values, *window)
            width = 0.4 * density / density.max(initial=0)
            axes.fill_betweenx(
                y, position, position + side * width, width > 0.004, fc=fill, ec=line, lw=0.6
            )
            axes.plot([position, position + side * 0.2], [np.median(values)] * 2, color=line, lw=1)
    axes.set_xlim(-0.5, len(groups.cat.categories) - 0.5)
    return figure


def _window(observed: Floats, simulated: Floats) -> tuple[float, float]:
    """Return a range with nearly all the data and the bulk of the simulations."""
    seen, made = central_range(observed), central_range(simulated, tail=0.002)
    reach = 3 * (seen[1] - seen[0])
    return min(seen[0], max(made[0], seen[0] - reach)), max(seen[1], min(made[1], seen[1] + reach))


def bar_check(
    observed: Ints,
    simulated: Ints,
    categories: Sequence[str],
    response: str,
    notes: Sequence[str] = (),
) -> Figure:
    """Draw each category's share, or the cumulative shares if there are many categories.

    The responses are indexes into `categories`.
    """
    size = len(categories)
    seen, *made = (np.bincount(row, minlength=size) / len(row) for row in (observed, *simulated))
    as_bars = size <= _MOST_BARS
    shares = np.array(made) if as_bars else np.cumsum(made, axis=1)
    lower, upper = np.quantile(shares, [0.05, 0.95], axis=0)
    x = np.arange(size)
    table = pd.DataFrame({"x": x, "mean": shares.mean(axis=0), "lower": lower, "upper": upper})
    legend = {
        "Observed": area_key(_GREY) if as_bars else line_key(color=INK),
        _SIMULATED_RANGE: line_key(**(point_style if as_bars else curve_style)(0)),
    }
    ticks = LevelTicks.of(categories)
    y_label = "Share of observations" if as_bars else _CUMULATIVE
    figure, (axes,) = panels(
        Layout([response], [y_label], height=2, x_ticks=ticks.height, legend=legend, notes=notes)
    )
    ticks.add_to(axes)
    if as_bars:
        axes.bar(x, seen, width=0.75, color=_GREY, edgecolor=RULE, linewidth=0.5)
        draw_points(axes, table, 0)
    else:
        draw_band(axes, table, 0)
        axes.plot(x, seen.cumsum(), color=INK, linewidth=1.2)
    axes.set_ylim(bottom=0)
    return figure
