import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from posterity.report import numbers


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (1.23456, 0.02, "1.2"),
        (1.23456, 0.002, "1.23"),
        (45_678.9, 30, "45,700"),
        (-0.004, 0.02, "0.0"),
        (1.2345e-6, 2e-9, "1.23e-06"),
        (1.23456e15, 2e12, "1.23e+15"),
        (0.123456, None, "0.123"),
        (None, 0.1, "n/a"),
    ],
)
def test_digits_follow_the_error(value, error, text):
    assert numbers.rounded(value, error) == text


@given(st.floats(-1e4, 1e4), st.floats(1e-3, 1), st.integers(-30, 30))
def test_rounding_moves_a_value_by_at_most_five_errors(value, error, power):
    value, error = value * 10.0**power, error * 10.0**power
    assert abs(float(numbers.rounded(value, error).replace(",", "")) - value) <= 5.001 * error


def test_a_huge_monte_carlo_error_does_not_round_the_interval_away():
    summary = {"mean": 0.2, "lower": -0.1, "upper": 0.4, "sd": 0.15, "mcse": 0.11}
    assert numbers.estimate(summary) == "0.20 [-0.10, 0.40]"


def test_a_skewed_ratio_keeps_the_digits_of_its_lower_end():
    ratio = {"median": 12.345, "lower": 0.04567, "upper": 3_456.7}
    assert numbers.ratio_estimate(ratio, {"mcse": 0.02}) == "12 [0.046, 3,500]"


@pytest.mark.parametrize(
    ("share", "text"), [(1, "> 99.9%"), (0.9962, "99.6%"), (0.724, "72%"), (0, "< 0.1%")]
)
def test_a_probability_is_never_shown_as_certain(share, text):
    assert numbers.probability(share) == text


@pytest.mark.parametrize(
    ("log_bf", "error", "text"),
    [
        (math.log(3.14159), 0.05, "3"),
        (math.log(3.14159), 0.0001, "3.14"),
        (math.log(0.012345), 0.01, "0.012"),
        (math.log(2.5) + 50_000 * math.log(10), 0.001, "2.5 x 10⁵⁰⁰⁰⁰"),
        (math.log(9.99e-8), 0.001, "1 x 10⁻⁷"),
    ],
)
def test_bayes_factors_of_any_size(log_bf, error, text):
    assert numbers.bayes_factor(log_bf, error) == text.replace("x", "\N{MULTIPLICATION SIGN}")


def test_a_lower_bound_is_rounded_down():
    assert numbers.lower_bound(669.0) == "660"


def test_a_rope_share_is_all_or_none_only_when_it_is():
    shown = [numbers.rope_share(share) for share in (0, 0.004, 0.5, 0.996, 1)]
    assert shown == ["0%", "< 1%", "50%", "> 99%", "100%"]
