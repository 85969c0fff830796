"""Bayes factors, on a logarithmic axis. Tables hold natural logarithms, which cannot overflow."""

import math

import pandas as pd
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from posterity.plots.canvas import Layout, panels
from posterity.plots.intervals import labelled_rows
from posterity.plots.notation import first_of, power_of_ten
from posterity.plots.style import BLUE, MOST_SERIES, REFERENCE_LINE, curve_style, line_key

_MOST_BARS = 20


def bayes_factor_plot(table: pd.DataFrame, x_label: str) -> Figure:
    """Draw a bar from 1 to each `label`'s Bayes factor `log_bf`, the highest first."""
    shown = table.nlargest(_MOST_BARS, "log_bf")
    note = first_of(len(shown), len(table), "models, the best first")
    figure, axes = labelled_rows(list(shown["label"]), x_label, notes=[note])
    powers = shown["log_bf"] / math.log(10)
    axes.barh(range(len(shown)), powers, height=0.55, color=BLUE)
    axes.axvline(0, **REFERENCE_LINE)
    axes.set_xlim(_limits(powers))
    _powers_of_ten(axes.xaxis)
    return figure


def robustness_plot(table: pd.DataFrame) -> Figure:
    """Draw each `series`' Bayes factor `log_bf` against the `multiplier` of the priors' scale."""
    every = list(table["series"].unique())
    series = every[:MOST_SERIES]
    figure, (axes,) = panels(
        Layout(
            ["Scale r of the effects' priors, as a multiple of the one used"],
            ["Bayes factor against the null"],
            legend={name: line_key(**curve_style(index)) for index, name in enumerate(series)},
            notes=[first_of(len(series), len(every), "models")],
        )
    )
    table = table[table["series"].isin(series)].sort_values("multiplier")
    powers = table["log_bf"] / math.log(10)
    for index, name in enumerate(series):
        part = table["series"] == name
        axes.plot(table["multiplier"][part], powers[part], marker=".", **curve_style(index))
    axes.axhline(0, **REFERENCE_LINE)
    axes.axvline(1, **REFERENCE_LINE)
    axes.set_ylim(_limits(powers))
    _powers_of_ten(axes.yaxis)
    return figure


def _limits(powers: "pd.Series[float]") -> tuple[float, float]:
    """Return a range that holds every value, and 1/10 to 10 so that weak evidence looks weak."""
    low, high = min(powers.min(), -1), max(powers.max(), 1)
    return low - 0.03 * (high - low), high + 0.03 * (high - low)


def _powers_of_ten(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda power, _: _power_label(round(power))))


def _power_label(power: int) -> str:
    if abs(power) > 2:
        return power_of_ten(power)
    return f"{10**power}" if power >= 0 else f"1/{10**-power}"
