import re

import numpy as np
import pytest

from posterity.design.hypothesis import parse_hypothesis
from posterity.errors import InputError

NAMES = [
    *("b_Intercept[2]", "b_x", "b_x:w", "b_w", "bcs_u[1]", "bsp_moF", "b_F.L", "b_F^4", "b_exp"),
    *("b_Gvery high", "b_Gvery", "b_G<5", "b_G?", "b_Gü", "b_G(a)", "b_G`", "b_TA", "b_TA+"),
    *("b_sigma", "sigma", "b_both", "bsp_both", "b_2", "b_age1", "b_age1-2", "r_S[308,Days]"),
]


@pytest.mark.parametrize(
    ("text", "weights", "constant"),
    [
        ("x = 0", {"b_x": 1}, 0),
        ("b_x-x:w>1", {"b_x": 1, "b_x:w": -1}, -1),
        ("-(x + w) / 2 < 3 * u[1]", {"b_x": -0.5, "b_w": -0.5, "bcs_u[1]": -3}, 0),
        ("moF + F.L + F^4 = 0", {"bsp_moF": 1, "b_F.L": 1, "b_F^4": 1}, 0),
        ("Gvery high > Gvery", {"b_Gvery high": 1, "b_Gvery": -1}, 0),
        ("G<5 < G?", {"b_G<5": 1, "b_G?": -1}, 0),
        ("(G(a)) = Gü", {"b_G(a)": 1, "b_Gü": -1}, 0),
        ("`G``` = G`*0", {"b_G`": 1}, 0),
        ("TA+ > TA", {"b_TA+": 1, "b_TA": -1}, 0),
        ("`age1-2` > `age1`-2", {"b_age1-2": 1, "b_age1": -1}, 2),
        ("sigma = b_sigma", {"sigma": 1, "b_sigma": -1}, 0),
        ("`2` > 2", {"b_2": 1}, -2),
        ("exp > exp(0)", {"b_exp": 1}, -1),
        ("Intercept[2] = r_S[308,Days]", {"b_Intercept[2]": 1, "r_S[308,Days]": -1}, 0),
    ],
)
def test_linear_hypotheses(text, weights, constant):
    assert parse_hypothesis(text, NAMES).linear() == (weights, constant)


@pytest.mark.parametrize(("sign", "relation"), [("=", "="), ("==", "="), ("<=", "<"), (">", ">")])
def test_a_nonlinear_hypothesis_is_left_minus_right(sign, relation):
    draws = {"b_x": np.array([0.0, 1.0]), "b_w": np.array([2.0, 3.0])}
    hypothesis = parse_hypothesis(f"exp(x) * w {sign} b_x^2", NAMES)
    assert hypothesis.relation == relation
    assert hypothesis.parameters == ("b_x", "b_w")
    assert hypothesis.linear() is None
    assert hypothesis.evaluate(draws.__getitem__) == pytest.approx([2, 3 * np.e - 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x", "needs `=`, `<` or `>`"),
        ("0 < x < 1", "one too many"),
        ("u[2] > 0", "no parameter `u[2]`"),
        ("x:ww > 0", "Did you mean `x:w`?"),
        ("both > 0", "could be `b_both`, `bsp_both`"),
        ("age1-2 > 0", "several ways"),
        ("+".join(["age1-2"] * 100) + " > 0", "several ways"),
        ("x - x = 0", "no parameter"),
        ("x / 0 = 1", "divides by zero"),
        ("expp(x) = 1", "Did you mean `exp`?"),
    ],
)
def test_refuses(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_hypothesis(text, NAMES)
