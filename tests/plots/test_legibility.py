"""Every kind of figure, with awkward names and at large sizes."""

import numpy as np
import pandas as pd
import pytest

from posterity.plots.bayes_factors import bayes_factor_plot, robustness_plot
from posterity.plots.coding import plot_coding
from posterity.plots.densities import density_plot, prior_plot
from posterity.plots.history import history_plot
from posterity.plots.intervals import MOST_ROWS, interval_plot
from posterity.plots.points import scatter_plot
from posterity.plots.predictive import bar_check, cumulative_check, density_check, violin_check
from posterity.plots.profiles import profile_plot
from posterity.plots.traces import trace_plot
from tests.support.figures import assert_legible, words

MATHS = r"$\x$"  # Matplotlib would raise on this, if it read it as mathematics.
NAMES = [MATHS, "<b>x</b>", "_hidden", "A LEVEL WITH A VERY LONG NAME, AS SURVEYS OFTEN HAVE THEM"]
DRAWS = pd.DataFrame(np.random.default_rng(1).normal(-12_000, 3_000, (400, 4)), columns=NAMES)
VALUES = DRAWS.to_numpy().T


def estimates(**columns):
    table = pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(index=False)
    mean = np.linspace(-0.004, 0.004, len(table))
    return table.assign(mean=mean, lower=mean - 0.001, upper=mean + 0.001, log_bf=mean * 1e5)


def numbered(count):
    return [f"level {number}" for number in range(count)]


FIGURES = {
    "intervals": lambda: interval_plot(estimates(label=NAMES, series=NAMES), MATHS, 0),
    "points": lambda: profile_plot(estimates(x=NAMES, series=NAMES), MATHS, NAMES[-1]),
    "curves": lambda: profile_plot(estimates(x=numbered(1_000), series=NAMES), "x", "y", 0),
    "densities": lambda: density_plot(
        DRAWS, estimates(label=NAMES).set_index("label") * 1e6 - 12_000, "Interval"
    ),
    "priors": lambda: prior_plot(DRAWS, DRAWS * 10),
    "traces": lambda: trace_plot({MATHS: VALUES, NAMES[-1]: VALUES / 1e7}, [MATHS]),
    "density check": lambda: density_check(VALUES[0], VALUES, MATHS),
    "cumulative check": lambda: cumulative_check(VALUES[0], VALUES * 1e3, MATHS),
    "violins": lambda: violin_check(
        VALUES[0], VALUES, pd.Series(NAMES * 100, dtype="category"), "y"
    ),
    "bars": lambda: bar_check(np.arange(4), np.eye(4, dtype=int), NAMES, "y"),
    "many bars": lambda: bar_check(np.arange(4), np.eye(4, dtype=int), numbered(1_000), MATHS),
    "Bayes factors": lambda: bayes_factor_plot(estimates(label=NAMES), "Bayes factor"),
    "robustness": lambda: robustness_plot(estimates(series=NAMES, multiplier=[0.5, 1, 2])),
    "history": lambda: history_plot(estimates(label=NAMES, x=[1, 2, 3])),
    "coding": lambda: plot_coding(pd.DataFrame(np.eye(4) - 0.25, NAMES, NAMES)),
    "scatter": lambda: scatter_plot(VALUES[0], VALUES[1], MATHS, "y", 0),
}


@pytest.mark.parametrize("kind", FIGURES)
def test_names_stay_plain_text_and_nothing_is_clipped(kind):
    figure = FIGURES[kind]()
    assert_legible(figure)
    assert any(MATHS in text for text in words(figure))


def test_200_coefficients_of_20_models_are_cut_short_with_a_note():
    figure = interval_plot(estimates(label=numbered(200), series=list("abcdefghijklmnopqrst")), "x")
    assert_legible(figure)
    assert {"level 0, a", "level 0, t", f"Showing {MOST_ROWS} of 4,000 rows."} <= set(words(figure))
