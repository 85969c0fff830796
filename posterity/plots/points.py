"""One point for each observation: residuals and Pareto k."""

import numpy as np
from matplotlib.figure import Figure

from posterity.arrays import Floats
from posterity.plots.canvas import Layout, panels
from posterity.plots.notation import first_of
from posterity.plots.style import BLUE, REFERENCE_LINE

_MOST_POINTS = 3_000


def scatter_plot(x: Floats, y: Floats, x_label: str, y_label: str, reference: float) -> Figure:
    """Draw points around a horizontal line. Of very many, draw a sample and the extremes."""
    order = np.argsort(y)
    tail = _MOST_POINTS // 30
    sample = order[:: 1 + len(order) // _MOST_POINTS]
    shown = np.unique(np.concatenate([order[:tail], sample, order[-tail:]]))
    note = first_of(len(shown), len(y), "points, the most extreme among them")
    figure, (axes,) = panels(Layout([x_label], [y_label], notes=[note]))
    axes.plot(x[shown], y[shown], "o", color=BLUE, markersize=3, alpha=0.5, markeredgewidth=0)
    axes.axhline(reference, **REFERENCE_LINE)
    return figure
