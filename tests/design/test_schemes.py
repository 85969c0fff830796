import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from posterity.design.schemes import make_coding
from posterity.errors import InputError

ABCD = tuple("abcd")


@pytest.mark.parametrize(
    ("kind", "columns", "transposed"),
    [
        # As R gives for contr.treatment(4), contr.sum(4), contr.helmert(4)
        ("treatment", "b c d", [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]),
        ("sum", "a b c", [[1, 0, 0, -1], [0, 1, 0, -1], [0, 0, 1, -1]]),
        ("helmert", "b c d", [[-1, 1, 0, 0], [-1, -1, 2, 0], [-1, -1, -1, 3]]),
        # As R gives for MASS::contr.sdif(4)
        (
            "repeated",
            "b_vs_a c_vs_b d_vs_c",
            np.array([[-3, 1, 1, 1], [-2, -2, 2, 2], [-1, -1, -1, 3]]) / 4,
        ),
        # As R gives for contr.poly(5)
        (
            "poly",
            ".L .Q .C ^4",
            [
                [-0.632455532, -0.316227766, 0, 0.316227766, 0.632455532],
                [0.534522484, -0.267261242, -0.534522484, -0.267261242, 0.534522484],
                [-0.316227766, 0.632455532, 0, -0.632455532, 0.316227766],
                [0.119522861, -0.478091444, 0.717137166, -0.478091444, 0.119522861],
            ],
        ),
    ],
)
def test_named_codings_equal_those_of_r(kind, columns, transposed):
    coding = make_coding("F", tuple("abcde")[: len(transposed[0])], kind)
    assert " ".join(coding.columns) == columns
    assert_allclose(coding.matrix.T, transposed, atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "centred", "orthogonal"),
    [
        ("treatment", False, False),
        ("sum", True, False),
        ("repeated", True, False),
        ("helmert", True, True),
        ("poly", True, True),
        ("orthonormal", True, True),
    ],
)
@pytest.mark.parametrize("size", [3, 120])
def test_each_coding_is_inverted_and_described(kind, centred, orthogonal, size):
    coding = make_coding("F", tuple(f"l{index}" for index in range(size)), kind)
    design = np.column_stack([np.ones(size), coding.matrix])
    assert_allclose(coding.hypotheses @ design, np.eye(size), atol=1e-8)
    assert (coding.centred, coding.orthogonal, coding.assumed_zero) == (centred, orthogonal, ())


def test_orthonormal_columns_give_every_difference_the_same_prior():
    rows = make_coding("F", ABCD, "orthonormal").matrix
    assert_allclose(((rows[:, None] - rows) ** 2).sum(axis=2), 2 - 2 * np.eye(4))


def test_successive_comparisons_are_the_repeated_coding():
    coding = make_coding("F", ABCD, {"u": "b ~ a", "v": "c - b ~ 0", "w": "-c ~ -d"})
    assert_allclose(coding.matrix, make_coding("F", ABCD, "repeated").matrix)


def test_the_intercept_s_row_is_inverted_with_the_rest():
    coding = make_coding("F", ABCD, {"up": "b ~ a", "Intercept": "a ~ 0", "next": "c ~ b"})
    # As R gives for MASS::ginv(rbind(c(1, 0, 0, 0), c(-1, 1, 0, 0), c(0, -1, 1, 0)))[, -1]
    assert_allclose(coding.matrix.T, [[0, 1, 1, 0], [0, 0, 1, 0]])
    assert list(coding.meanings.values()) == ["mean(a)", "mean(b) - mean(a)", "mean(c) - mean(b)"]
    assert coding.assumed_zero == ("mean(d) - mean(a)",)


def test_meanings_come_from_the_inverse_and_not_from_the_columns():
    coding = make_coding("F", tuple("abc"), {"u": (-1, 1, 0), "v": (0, -1, 1)})
    assert coding.meanings["v"] == "mean(c) - (mean(a) + mean(b) + mean(c)) / 3"


def test_a_scattered_set_of_levels_is_not_shown_as_a_run():
    coding = make_coding("F", tuple("abcdefghij"), {"u": "(b + d + f + h + j) / 5 ~ a"})
    assert coding.meanings["u"] == "(mean(b) + mean(d) + mean(f) + mean(h) + mean(j)) / 5 - mean(a)"


def test_orthogonalise_leaves_each_column_s_residual():
    columns = {"linear": (1, 2, 3, 4), "quadratic": (1, 4, 9, 16), "cubic": (1, 8, 27, 64)}
    coding = make_coding("F", ABCD, columns, orthogonalise=True)
    expected = [[-1.5, -0.5, 0.5, 1.5], [1, -1, -1, 1], [-0.3, 0.9, -0.9, 0.3]]
    assert_allclose(coding.matrix.T, expected)


def test_columns_may_have_any_scale():
    coding = make_coding("F", tuple("abc"), {"u": (0, 1e-12, 0), "v": (0, 0, 1e12)})
    assert_allclose(coding.hypotheses, [[1, 0, 0], [-1e12, 1e12, 0], [-1e-12, 0, 1e-12]])


def test_json_has_the_matrices_as_fractions():
    document = json.loads(json.dumps(make_coding("F", tuple("abc"), "repeated").to_json()))
    assert document["contrast_matrix"] == {
        "rows": ["a", "b", "c"],
        "columns": ["b_vs_a", "c_vs_b"],
        "cells": [["-2/3", "-1/3"], ["1/3", "-1/3"], ["1/3", "2/3"]],
    }
    assert document["hypothesis_matrix"]["cells"] == [
        ["1/3", "1/3", "1/3"],
        ["-1", "1", "0"],
        ["0", "-1", "1"],
    ]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"u": "b ~ a", "v": "2 * a ~ 2 * b"}, "`v` is redundant: it follows from `u`."),
        (dict(zip("uvwxyz", ["b ~ a", "c ~ b", "`0` ~ c"] * 2, strict=True)), "`x` is redundant"),
        ({"u": "b ~ aa"}, "no level `aa`"),
        ({"u": "b - a"}, "needs a `~`"),
        ({"u": "b + c ~ a"}, "add up to 1, not 0"),
        ({"u": "a ~ 0"}, "needs backticks"),
        ({"u": "1 ~ 0"}, "needs backticks"),
        ({"u": "a * b ~ c"}, "added, subtracted and scaled"),
        ({"u": "a ~ a"}, "the same"),
        ({"Intercept": "a ~ 0"}, "no comparison besides"),
        ({"Intercept": "a ~ b", "u": "b ~ c"}, "add up to 0, not 1"),
        ({"u": (1, 2)}, "2 numbers for 4 levels"),
        ({"u": (2, 2, 2, 2)}, "`u` is redundant"),
        ({"u": (1, 0, 0, 0), "v": (0, 1, 1, 1)}, "`v` is redundant"),
        ({"Intercept": (1, 1, 1, 1)}, "always there"),
    ],
)
def test_refuses(spec, message):
    with pytest.raises(InputError, match=re.escape(message)):
        make_coding("F", ("a", "b", "c", "0"), spec)


def test_a_level_called_intercept_leaves_the_intercepts_meaning_alone():
    assert make_coding("f", ("a", "Intercept"), "treatment").meanings == {
        "Intercept": "mean(a)",
        '"Intercept"': "mean(Intercept) - mean(a)",
    }
