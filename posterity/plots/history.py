"""Estimates over an analysis's successive runs."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from posterity.plots.canvas import Layout, panels
from posterity.plots.notation import first_of
from posterity.plots.profiles import MOST_POINTS, draw_band, draw_points
from posterity.plots.style import REFERENCE_LINE

_MOST_PANELS = 6


def history_plot(table: pd.DataFrame) -> Figure:
    """Draw `mean`, `lower` and `upper` against the run's number `x`, a panel for each `label`."""
    labels = list(table["label"].unique())
    shown = labels[:_MOST_PANELS]
    figure, grid = panels(
        Layout(
            ["Run"] * len(shown),
            ["Estimate"] * len(shown),
            shown,
            columns=2,
            height=1.2,
            y_ticks=0.5,
            notes=[first_of(len(shown), len(labels), "estimates")],
        )
    )
    for axes, label in zip(grid, shown, strict=True):
        part = table[table["label"] == label]
        (draw_points if len(part) <= MOST_POINTS else draw_band)(axes, part, 0)
        axes.set_xlim(table["x"].min() - 0.5, table["x"].max() + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        if part["lower"].min() < 0 < part["upper"].max():
            axes.axhline(0, **REFERENCE_LINE)
    return figure
