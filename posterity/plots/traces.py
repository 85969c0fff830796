"""Traces and ranks, which show whether the chains agree."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from posterity.arrays import Floats
from posterity.plots.canvas import Layout, panels
from posterity.plots.style import COLOURS, MOST_SERIES, REFERENCE_LINE, line_key

_TRACE_POINTS = 250
_RANK_BINS = 20


def trace_plot(chains: Mapping[str, Floats], notes: Sequence[str] = ()) -> Figure:
    """Draw a trace and a rank histogram for each parameter's (chains, draws) array."""
    count, length = next(iter(chains.values())).shape
    step = math.ceil(length / _TRACE_POINTS)
    colours = [COLOURS[chain % MOST_SERIES] for chain in range(count)]
    legend = {f"Chain {chain + 1}": line_key(color=colours[chain]) for chain in range(count)}
    figure, grid = panels(
        Layout(
            ["Draw", "Rank among all draws"] * len(chains),
            ["Value", "Count"] * len(chains),
            [name for name in chains for _ in range(2)],
            columns=2,
            height=0.85,
            y_ticks=0.5,
            legend=legend if count <= MOST_SERIES else {},
            notes=[*notes, f"Traces show one draw in {step}." if step > 1 else ""],
        )
    )
    for trace, ranks, values in zip(grid[::2], grid[1::2], chains.values(), strict=True):
        for chain, colour in zip(values, colours, strict=True):
            trace.plot(np.arange(0, length, step), chain[::step], color=colour, lw=0.5, alpha=0.8)
        _draw_ranks(ranks, values, colours)
    return figure


def _draw_ranks(axes: Axes, values: Floats, colours: Sequence[str]) -> None:
    ranks = values.argsort(axis=None).argsort().reshape(values.shape)
    edges = np.linspace(0, values.size, _RANK_BINS + 1)
    for chain, colour in zip(ranks, colours, strict=True):
        counts = np.histogram(chain, edges)[0]
        axes.plot(edges, [*counts, counts[-1]], drawstyle="steps-post", color=colour, lw=0.9)
    axes.axhline(values.shape[1] / _RANK_BINS, **REFERENCE_LINE)
    axes.set_ylim(bottom=0)
