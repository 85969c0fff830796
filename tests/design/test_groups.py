import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from posterity.errors import InputError
from tests.support.designs import learnt, mixed_table, names

TABLE = mixed_table()


# The `sd` rows of brms::default_prior(formula, d)
@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("(a:x + x | g / h)", [("g", "Intercept x x:aa2"), ("g:h", "Intercept x x:aa2")]),
        ("(0 + a || h:g)", [("h:g", "aa1 aa2")]),
        ("(1 | g / h / a)", [("g", "Intercept"), ("g:h", "Intercept"), ("g:h:a", "Intercept")]),
    ],
)
def test_groups_have_the_names_of_brms(right, expected):
    groups = learnt(f"y ~ {right}", TABLE).groups
    assert [(group.name, names(group.columns)) for group in groups] == expected


def test_factors_keep_their_coding_and_rows_their_groups():
    design = learnt("y ~ b + (b || g:a)", TABLE, b="sum")
    matrices = design.matrices(TABLE)
    (group,), (matrix,) = design.groups, matrices.groups
    assert (names(group.columns), group.correlated) == ("Intercept bb1 bb2", False)
    assert_array_equal(matrix.values, np.column_stack([np.ones(len(TABLE)), matrices.population]))
    labels = [f"{g:.0f}_{a}" for g, a in zip(TABLE.g, TABLE.a, strict=True)]
    assert [group.levels[index] for index in matrix.index] == labels


def test_unseen_groups_are_numbered_after_the_known_ones():
    design = learnt("y ~ (1 | g)", TABLE)
    matrix = design.matrices(pd.DataFrame({"g": [9.0, 2.0, 0.0, 9.0]})).groups[0]
    assert matrix.index.tolist() == [6, 1, 5, 6]


def test_rows_need_not_name_groups_that_are_left_out():
    assert learnt("y ~ x + (z | g)", TABLE).matrices(TABLE[["x"]], groups=False).groups == ()


def test_labels_that_join_alike_stay_apart():
    table = pd.DataFrame({"u": ["a_b", "a"], "v": ["c", "b_c"]}, dtype="category")
    design = learnt("y ~ (1 | u:v)", table)
    assert len(set(design.groups[0].levels)) == 2
    assert design.matrices(table).groups[0].index.tolist() == [1, 0]


def test_one_group_may_have_several_terms():
    groups = learnt("y ~ (1 | g) + (0 + x | g)", TABLE).groups
    assert [names(group.columns) for group in groups] == ["Intercept", "x"]


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("(1 | g) + (x | g)", "`Intercept` is given twice for each `g`"),
        ("(1 | g / h) + (1 | h:g)", "`Intercept` is given twice for each `h:g`"),
        ("(x:z | g) + (0 + z:x || g)", "`z:x` is given twice"),
        ("(factor(x) | g)", "effects for each group"),
    ],
)
def test_refuses(right, message):
    with pytest.raises(InputError, match=re.escape(message)):
        learnt(f"y ~ {right}", TABLE)
