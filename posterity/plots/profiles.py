"""Estimates along levels, categories or a numeric predictor, with a series for each condition."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from posterity.plots.canvas import LINE, WIDTH, Layout, panels
from posterity.plots.labels import most_lines, wrapped
from posterity.plots.notation import first_of
from posterity.plots.style import (
    COLOURS,
    MOST_SERIES,
    REFERENCE_LINE,
    SMALL_TEXT,
    curve_style,
    line_key,
    point_style,
)

MOST_POINTS = 12
_TICK_ROOM = WIDTH - 1.1


@dataclass(frozen=True)
class LevelTicks:
    """Labels for levels placed at 0, 1, ...: all of them if they fit, else a few."""

    positions: list[int]
    labels: list[str]

    @classmethod
    def of(cls, levels: Sequence[str]) -> "LevelTicks":
        count = len(levels) if len(levels) <= MOST_POINTS else 8
        step = max(1, round((len(levels) - 1) / max(1, count - 1)))
        positions = [*range(0, len(levels) - (step + 1) // 2, step), len(levels) - 1]
        room = _TICK_ROOM / len(positions)
        return cls(positions, [wrapped(levels[at], room, lines=3) for at in positions])

    @property
    def height(self) -> float:
        return most_lines(self.labels) * LINE

    def add_to(self, axes: Axes) -> None:
        axes.set_xticks(self.positions, self.labels, **SMALL_TEXT)


def profile_plot(
    table: pd.DataFrame,
    x_label: str,
    y_label: str,
    reference: float | None = None,
    notes: Sequence[str] = (),
) -> Figure:
    """Draw `mean`, `lower` and `upper` against `x` for each `series`.

    A few levels get points with bars. Many levels, or numbers, get curves with bands.
    """
    numeric = pd.api.types.is_numeric_dtype(table["x"])
    levels = list(table["x"].unique())
    ticks = None if numeric else LevelTicks.of(levels)
    as_points = not numeric and len(levels) <= MOST_POINTS
    all_series = list(table["series"].unique())
    series = all_series[:MOST_SERIES]
    style = point_style if as_points else curve_style
    figure, (axes,) = panels(
        Layout(
            [x_label],
            [y_label],
            x_ticks=ticks.height if ticks else LINE,
            legend={name: line_key(**style(i)) for i, name in enumerate(series) if name},
            notes=[*notes, first_of(len(series), len(all_series), "conditions")],
        )
    )
    if ticks:
        ticks.add_to(axes)
        table = table.assign(x=pd.factorize(table["x"])[0])
    for index, name in enumerate(series):
        part = table[table["series"] == name].sort_values("x")
        if as_points:
            shift = (index - (len(series) - 1) / 2) * min(0.18, 0.7 / len(series))
            draw_points(axes, part.assign(x=part["x"] + shift), index)
            axes.set_xlim(-0.5, len(levels) - 0.5)
        else:
            draw_band(axes, part, index)
    if reference is not None:
        axes.axhline(reference, **REFERENCE_LINE)
    return figure


def draw_points(axes: Axes, table: pd.DataFrame, series: int) -> None:
    """Draw a point at each `x` and `mean`, with a bar from `lower` to `upper`."""
    axes.vlines(table["x"], table["lower"], table["upper"], color=COLOURS[series], linewidth=1.6)
    axes.plot(table["x"], table["mean"], **point_style(series))


def draw_band(axes: Axes, table: pd.DataFrame, series: int) -> None:
    """Draw a curve through `x` and `mean`, in a band from `lower` to `upper`."""
    colour = COLOURS[series]
    axes.fill_between(table["x"], table["lower"], table["upper"], color=colour, alpha=0.18, lw=0)
    axes.plot(table["x"], table["mean"], **curve_style(series))


def johnson_neyman_plot(
    table: pd.DataFrame, x_label: str, y_label: str, notes: Sequence[str] = ()
) -> Figure:
    """Draw a slope along its moderator `x`, marking where its interval excludes zero."""
    x = np.linspace(table["x"].min(), table["x"].max(), 500)
    fine = pd.DataFrame(
        {
            "x": x,
            **{key: np.interp(x, table["x"], table[key]) for key in ("mean", "lower", "upper")},
        }
    )
    clear = ((fine["lower"] > 0) | (fine["upper"] < 0)).to_numpy()
    legend = {
        "Interval excludes 0": line_key(**curve_style(0)),
        "Interval includes 0": line_key(**curve_style(1)),
    }
    edges = np.flatnonzero(clear[1:] != clear[:-1]) + 1
    places = " and ".join(f"{x[edge]:.3g}" for edge in edges)
    crossing = f"An end of the interval crosses 0 near {places}." if places else ""
    figure, (axes,) = panels(Layout([x_label], [y_label], legend=legend, notes=[*notes, crossing]))
    for start, end in zip([0, *edges], [*edges, len(x)], strict=True):
        draw_band(axes, fine.iloc[start : end + 1], 0 if clear[start] else 1)
    axes.axhline(0, **REFERENCE_LINE)
    return figure
