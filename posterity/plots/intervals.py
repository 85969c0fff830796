"""Estimates with their intervals, one to a row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from posterity.plots.canvas import LINE, Layout, panels
from posterity.plots.labels import most_lines, widest, wrapped
from posterity.plots.notation import first_of
from posterity.plots.style import (
    COLOURS,
    FAINT,
    MOST_SERIES,
    REFERENCE_LINE,
    SMALL_TEXT,
    line_key,
    point_style,
)

MOST_ROWS = 40
_LABEL_WIDTH = 2.3
_SERIES_HEIGHT = 0.11


def interval_plot(
    table: pd.DataFrame, x_label: str, reference: float | None = None, notes: Sequence[str] = ()
) -> Figure:
    """Draw `mean`, `lower` and `upper` for each `label`, and each `series` if there is one."""
    table = _with_few_series(table)
    labels = list(table["label"].unique())
    shown = labels[:MOST_ROWS]
    table = table[table["label"].isin(shown)]
    series = list(table["series"].unique())
    row = table["label"].map({label: index for index, label in enumerate(shown)})
    sharing = table.groupby("label", sort=False)["mean"]
    most_sharing = int(sharing.size().max())
    y = row + (sharing.cumcount() - (sharing.transform("size") - 1) / 2) * 0.75 / most_sharing
    figure, axes = labelled_rows(
        shown,
        x_label,
        row_height=0.14 + most_sharing * _SERIES_HEIGHT,
        series=[name for name in series if name],
        notes=[*notes, first_of(len(shown), len(labels), "rows")],
    )
    for index, name in enumerate(series):
        part = table["series"] == name
        lower, upper = table["lower"][part], table["upper"][part]
        axes.hlines(y[part], lower, upper, color=COLOURS[index], linewidth=1.6)
        axes.plot(table["mean"][part], y[part], **point_style(index))
    if reference is not None:
        axes.axvline(reference, **REFERENCE_LINE)
    return figure


def _with_few_series(table: pd.DataFrame) -> pd.DataFrame:
    """Name the series in the rows' labels when there are too many to tell apart by colour."""
    table = table.reset_index(drop=True)
    if "series" not in table:
        return table.assign(series="")
    if table["series"].nunique() <= MOST_SERIES:
        return table
    grouped = table.iloc[np.argsort(pd.factorize(table["label"])[0], kind="stable")]
    return grouped.assign(label=grouped["label"] + ", " + grouped["series"], series="")


def labelled_rows(
    labels: Sequence[str],
    x_label: str,
    row_height: float = 0.25,
    series: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> tuple[Figure, Axes]:
    """Return a panel whose rows 0, 1, ... run down from the top, with their labels."""
    ticks = [wrapped(label, _LABEL_WIDTH) for label in labels]
    figure, (axes,) = panels(
        Layout(
            [x_label],
            height=max(0.5, len(ticks) * max(row_height, most_lines(ticks) * LINE + 0.05)),
            y_ticks=widest(ticks) * 0.92 + 0.1,
            legend={name: line_key(**point_style(i)) for i, name in enumerate(series)},
            notes=notes,
        )
    )
    axes.set_yticks(range(len(ticks)), ticks, **SMALL_TEXT)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.hlines(
        np.arange(len(ticks)) - 0.5,
        0,
        1,
        transform=axes.get_yaxis_transform(),
        color=FAINT,
        linewidth=0.6,
        zorder=0,
    )
    axes.set_ylim(len(ticks) - 0.5, -0.5)
    return figure, axes
