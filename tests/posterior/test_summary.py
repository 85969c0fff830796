import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from posterity.posterior.documents import records
from posterity.posterior.summary import SUMMARY, summarise
from posterity.spec.settings import SummarySpec


def exact_draws(distribution):
    return distribution.ppf((np.arange(20_000) + 0.5) / 20_000)[::-1, None]


def summary_of(distribution, rope=np.nan, **spec):
    return records(summarise(exact_draws(distribution), SummarySpec(**spec), rope))[0]


def test_a_normal_has_its_closed_forms():
    normal = stats.norm(1, 2)
    near_zero = (normal.cdf(0.5) - normal.cdf(-0.5)) / 0.95
    expected = [1, 2, *normal.interval(0.95), 1, 1, normal.sf(0), near_zero]
    found = summary_of(normal, rope=0.5)
    assert found.pop("map") == pytest.approx(expected.pop(SUMMARY.index("map")), abs=0.05)
    assert list(found.values()) == pytest.approx(expected, abs=2e-3)


def test_the_hdi_has_equal_density_at_its_ends():
    gamma = stats.gamma(3)
    found = summary_of(gamma, interval="hdi", probability=0.9)
    assert gamma.cdf(found["upper"]) - gamma.cdf(found["lower"]) == pytest.approx(0.9, abs=1e-3)
    assert gamma.pdf(found["upper"]) == pytest.approx(gamma.pdf(found["lower"]), rel=0.01)


@pytest.mark.parametrize(
    ("distribution", "mode", "within"),
    [
        (stats.gamma(3), 2, 0.12),
        (stats.halfnorm(), 0, 0.02),
        (stats.cauchy(5), 5, 0.05),
        (stats.norm(1e9, 1e-3), 1e9, 1e-4),
    ],
)
def test_map_finds_the_mode(distribution, mode, within):
    assert summary_of(distribution)["map"] == pytest.approx(mode, abs=within)


def test_rope_counts_only_the_interval_and_a_given_range_wins():
    assert summary_of(stats.norm(3), rope=0.9)["rope"] == 0
    given_range = summarise(exact_draws(stats.norm()), SummarySpec(rope=(0, 9)), 0.1)
    assert given_range["rope"] == pytest.approx([0.5])
    assert summary_of(stats.norm())["rope"] is None


def test_infinite_draws_give_strict_json():
    values = np.array([[1.0], [2.0], [3.0], [4.0], [np.inf]])
    (row,) = json.loads(json.dumps(records(summarise(values, SummarySpec())), allow_nan=False))
    assert (row["mean"], row["median"]) == (None, 3)


@given(arrays(np.float64, (20, 3), elements=st.floats(-1e6, 1e6, width=32)))
def test_agrees_with_numpy_and_leaves_its_input_alone(values):
    before = values.copy()
    found = summarise(values, SummarySpec())
    quantiles = np.quantile(values, [0.025, 0.5, 0.975], axis=0)
    assert [found["lower"], found["median"], found["upper"]] == pytest.approx(quantiles, abs=1e-6)
    assert np.all((values.min(axis=0) <= found["map"]) & (found["map"] <= values.max(axis=0)))
    assert np.array_equal(values, before)
