"""What is drawn is what the table holds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from posterity.plots.bayes_factors import bayes_factor_plot
from posterity.plots.intervals import interval_plot
from posterity.plots.points import scatter_plot
from posterity.plots.predictive import bar_check
from posterity.plots.profiles import johnson_neyman_plot, profile_plot
from posterity.plots.smoothing import density_curve
from tests.support.figures import words


def test_each_interval_is_on_its_own_labels_row():
    table = pd.DataFrame(
        {"label": list("zaz"), "series": list("mmn"), "mean": [1, 2, 3], "lower": 0, "upper": 9}
    )
    (axes,) = interval_plot(table, "x").axes
    labels = [tick.get_text() for tick in axes.get_yticklabels()]
    drawn = [(labels[round(y)], x) for line in axes.lines for x, y in line.get_xydata()]
    assert drawn == [("z", 1), ("a", 2), ("z", 3)]


def test_levels_keep_the_tables_order():
    table = pd.DataFrame(
        {"x": ["low", "high"], "series": "", "mean": [5, 7], "lower": 0, "upper": 9}
    )
    (axes,) = profile_plot(table, "dose", "y").axes
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["low", "high"]
    assert axes.lines[0].get_xydata().tolist() == [[0, 5], [1, 7]]


def test_johnson_neyman_finds_where_the_interval_leaves_zero():
    x = np.linspace(-5, 5, 11)
    table = pd.DataFrame({"x": x, "mean": x, "lower": x - 2.5, "upper": x + 1.5})
    figure = johnson_neyman_plot(table, "w", "slope")
    clear_below, unclear, clear_above, _ = figure.axes[0].lines
    assert unclear.get_xdata()[[0, -1]] == pytest.approx([-1.5, 2.5], abs=0.03)
    assert clear_below.get_color() == clear_above.get_color() != unclear.get_color()


def test_bars_are_the_observed_shares_and_points_the_simulated():
    simulated = np.array([[0, 1, 1, 1], [1, 1, 1, 2]])
    (axes,) = bar_check(np.array([0, 0, 0, 2]), simulated, ["a", "b", "c"], "y").axes
    assert [bar.get_height() for bar in axes.patches] == [0.75, 0, 0.25]
    assert axes.lines[0].get_ydata().tolist() == [0.125, 0.75, 0.125]


def test_a_bayes_factor_beyond_floating_point_is_drawn():
    figure = bayes_factor_plot(pd.DataFrame({"label": ["A"], "log_bf": [5_000 * np.log(10)]}), "BF")
    assert figure.axes[0].patches[0].get_width() == pytest.approx(5_000)
    assert "10⁴⁰⁰⁰" in words(figure)


def test_a_sample_of_many_points_keeps_the_extremes():
    y = np.random.default_rng(1).normal(size=100_000)
    drawn = scatter_plot(y, y, "x", "y", 0).axes[0].lines[0].get_ydata()
    assert len(drawn) < 4_000
    assert (drawn.min(), drawn.max()) == (y.min(), y.max())


@pytest.mark.parametrize(
    ("truth", "low", "high"),
    [(stats.norm(3, 2), -2, 8), (stats.halfnorm(), 0, 3), (stats.cauchy(), -5, 5)],
)
def test_density_curves_match_the_true_density(truth, low, high):
    x, density = density_curve(truth.rvs(100_000, random_state=1), low, high)
    assert density == pytest.approx(truth.pdf(x), abs=0.05 * density.max())


def test_a_constant_has_no_density_curve():
    assert density_curve(np.ones(10), 0, 2)[0].size == 0
