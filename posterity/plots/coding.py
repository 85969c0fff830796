"""A factor's contrast matrix."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from posterity.plots.intervals import MOST_ROWS, labelled_rows
from posterity.plots.labels import wrapped
from posterity.plots.notation import first_of
from posterity.plots.style import SMALL_TEXT

_MOST_COLUMNS = 8


def plot_coding(matrix: pd.DataFrame) -> Figure:
    """Draw a (levels, columns) matrix as a grid of its values, coloured by sign and size."""
    shown = matrix.iloc[:MOST_ROWS, :_MOST_COLUMNS]
    rows, columns = shown.shape
    figure, axes = labelled_rows(
        [str(level) for level in shown.index],
        "Contrast",
        row_height=0.35,
        notes=[
            first_of(rows, len(matrix), "levels"),
            first_of(columns, matrix.shape[1], "columns"),
        ],
    )
    values = shown.to_numpy(dtype=float)
    # Only the pale middle of the colour map is used, so that dark text stays legible.
    reach = 2 * np.abs(values).max()
    axes.pcolormesh(
        np.arange(columns + 1) - 0.5,
        np.arange(rows + 1) - 0.5,
        values,
        cmap="RdBu",
        vmin=-reach,
        vmax=reach,
        edgecolor="white",
    )
    for (row, column), value in np.ndenumerate(values):
        label = f"{round(value, 10) + 0:.3g}"
        axes.text(column, row, label, ha="center", va="center", **SMALL_TEXT)
    room = axes.get_position().width * figure.get_figwidth() / columns
    names = [wrapped(name, room, lines=1) for name in shown.columns]
    axes.set_xticks(range(columns), names, **SMALL_TEXT)
    return figure
