import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from posterity.data.rows import complete_rows
from posterity.data.table import Table
from posterity.design.formula import parse_formula
from posterity.design.transforms import evaluate
from posterity.errors import InputError
from tests.support.designs import learnt

# In R, these are x <- rep(c(1, 2, 4, 8), c(3, 1, 2, 1))
CELLS = pd.DataFrame({"x": [1.0, 2.0, 4.0, 8.0], "f": pd.Categorical(list("aabb")), "one": 1.0})
WEIGHTS = [3, 1, 2, 1]


def values(right, frame=CELLS):
    return learnt(f"y ~ {right}", CELLS, WEIGHTS).matrices(frame).population


def test_scale_counts_observations():
    # As R gives for unique(scale(x))
    expected = [-0.774596669241483, -0.387298334620742, 0.387298334620742, 1.93649167310371]
    assert_allclose(values("scale(x)")[:, 0], expected)


def test_poly_counts_observations_and_extends_to_new_rows():
    # As R gives for unique(poly(x, 2))
    linear = [-0.316227766, -0.158113883, 0.158113883, 0.790569415]
    quadratic = [0.247370721, -0.158129385, -0.530751105, 0.47751943]
    assert_allclose(values("poly(x, 2)").T, [linear, quadratic], atol=1e-9)
    # As R gives for predict(poly(x, 2), c(0, 5))
    new = values("poly(x, 2)", pd.DataFrame({"x": [0.0, 5.0]}))
    assert_allclose(new.T, [[-0.474341649, 0.316227766], [0.798996992, -0.497872718]], atol=1e-9)


def test_poly_does_not_depend_on_the_origin():
    assert_allclose(values("poly(x + 1e9, 3)"), values("poly(x, 3)"), atol=1e-9)


def test_nested_transforms_are_each_learnt():
    logs = np.log(np.repeat(CELLS.x, WEIGHTS))
    expected = ((np.log(8) - logs.mean()) / logs.std(ddof=1)) ** 2 - 5
    assert_allclose(values("I(scale(log(x))^2 - center(x))", CELLS.iloc[3:]), [[expected]])


def test_offsets_add_up():
    design = learnt("y ~ offset(log(x)) + offset(2 * x)", CELLS)
    assert_allclose(design.matrices(CELLS).offset, np.log(CELLS.x) + 2 * CELLS.x)


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("log(x - 2)", "`log(x - 2)` is not a finite number in 4 of 7 rows (first: x = 1)"),
        ("scale(1 / (x - 4))", "`1 / (x - 4)` is not a finite number in 2 of 7 rows"),
        ("offset(sqrt(4 - x))", "in 1 of 7 rows (first: x = 8)"),
        ("scale(one)", "`one` is 1 in every row"),
        ("poly(x, 4)", "needs 5 distinct values, and `x` has 4"),
        ("log(f)", "`f` is a factor"),
    ],
)
def test_refuses(right, message):
    with pytest.raises(InputError, match=re.escape(message)):
        learnt(f"y ~ {right}", CELLS, WEIGHTS)


def test_new_rows_must_be_in_a_function_s_domain():
    with pytest.raises(InputError, match=re.escape("in 1 of 2 rows (first: x = 0)")):
        values("log(x)", pd.DataFrame({"x": [1.0, 0.0]}))


@pytest.mark.parametrize(
    ("left", "part", "expected"),
    [
        ("sqrt(x^2)", "response", [1, 2, 4, 8]),
        ("f", "response", list("aabb")),
        ("factor(x)", "response", list("1248")),
        ("x | trials(10)", "trials", [10] * 4),
        ("x | trials(x + 1)", "trials", [2, 3, 5, 9]),
    ],
)
def test_evaluates_the_left_side(left, part, expected):
    rows = complete_rows(Table(CELLS), ["x", "f"])
    variable = getattr(parse_formula(f"{left} ~ 1"), part)
    assert evaluate(variable, rows).tolist() == expected
