import re

import numpy as np
import pandas as pd
import pytest

from posterity.design.call import parse_call
from tests.support.designs import learnt, mixed_table

TABLE = mixed_table()


def meanings(right, **contrasts):
    design = learnt(f"y ~ {right}", TABLE, **contrasts)
    columns = (*design.population, *design.specific, *design.monotonic)
    first = {"Intercept": design.intercept_meaning} if design.intercept else {}
    return first | {column.name: column.meaning for column in columns}


@pytest.mark.parametrize(
    ("right", "name", "expected"),
    [
        ("1", "Intercept", "the mean"),
        ("a + x", "Intercept", "mean(a1), at x = 0"),
        ("a + x", "aa2", "mean(a2) - mean(a1)"),
        ("a * x", "aa2", "mean(a2) - mean(a1), at x = 0"),
        ("a * x", "x", "change in the mean per unit of x, at a = a1"),
        ("a * x", "aa2:x", "slope(a2) - slope(a1), per unit of x"),
        ("a / x", "aa2:x", "change in the mean per unit of x, at a = a2"),
        ("x * z", "x", "change in the mean per unit of x, at z = 0"),
        ("z * scale(x)", "z", "change in the mean per unit of z, at x = its mean"),
        ("scale(x)", "scalex", "change in the mean per SD of x"),
        ("x + I(x^2)", "x", "change in the mean per unit of x, with I(x^2) held fixed"),
        ("poly(x, 2)", "Intercept", "the mean, averaged over the observed x"),
        ("offset(log(x))", "Intercept", "the mean, at log(x) = 0"),
        ("factor(h)", "factorh3", "mean(h = 3) - mean(h = 1)"),
        ("mo(m)", "mom", "change in the mean per average step of m from m1 to m3"),
        ("a * mo(m)", "aa2", "mean(a2) - mean(a1), at m = m1"),
        ("cs(a) + x + x:a", "aa2", "mean(a2) - mean(a1), at x = 0"),
        ("0 + a:c", "aa2:cc1", "mean(a2, c1)"),
        ("a:c", "aa2:cc1", "the weight of column aa2:cc1, which other terms overlap"),
    ],
)
def test_wording(right, name, expected):
    assert meanings(right)[name] == expected


def value_of(meaning, means):
    """Work out a meaning from a table of means by a and b, as a reader would."""
    if both := re.fullmatch(r"interaction of \[(.*)\] with \[(.*)\]", meaning):
        first, second = sorted(both.groups(), key=lambda part: "mean(b" in part)
        by_a = pd.DataFrame({"b1": [value_of(second, means.loc[[a]]) for a in means.index]})
        return value_of(first, by_a.set_index(means.index))
    estimate, *conditions = re.split(r", (?=at |averaged )", meaning)
    fixed = re.findall(r"= ([ab]\d)", " ".join(conditions))

    def mean(levels):
        rows, columns = ([x for x in axis if x in levels] or axis for axis in means.axes)
        return f"({means.loc[rows, columns].to_numpy().mean()})"

    text = re.sub(r"the mean|mean\((.*?)\)", lambda m: mean(f"{m[1]} {fixed}"), estimate)
    return parse_call(f"f({text})")[1][0]


@pytest.mark.parametrize("right", ["a * b", "a / b", "b / a", "0 + a * b", "0 + a:b"])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("treatment", "sum"),
        ("sum", "treatment"),
        ("helmert", "repeated"),
        ("orthonormal", "poly"),
        ({"step": (-0.5, 0.5)}, "helmert"),
        ("treatment", {"Intercept": "b2 ~ 0", "u": "b1 ~ b2", "v": "b3 ~ (b1 + b2) / 2"}),
    ],
)
def test_each_meaning_comes_to_its_coefficient(right, a, b):
    means = pd.DataFrame([[3, 7, 1], [12, 2, 29]], ["a1", "a2"], ["b1", "b2", "b3"])
    design = learnt(f"y ~ {right}", TABLE, a=a, b=b)
    ones = np.ones((len(TABLE), int(design.intercept)))
    matrix = np.hstack([ones, design.matrices(TABLE).population])
    y = means.to_numpy()[TABLE.a.cat.codes, TABLE.b.cat.codes]
    read = [value_of(meaning, means) for meaning in meanings(right, a=a, b=b).values()]
    assert read == pytest.approx(np.linalg.lstsq(matrix, y)[0], abs=0.01)


@pytest.mark.parametrize("coding", ["treatment", "sum", "helmert", "poly"])
def test_meanings_stay_short_with_many_levels_and_columns(coding):
    table = pd.DataFrame({f"x{index}": np.arange(150.0) for index in range(100)})
    design = learnt(f"y ~ factor(x0) + {' + '.join(table.columns[1:])}", table, x0=coding)
    texts = [design.intercept_meaning, *(column.meaning for column in design.population)]
    assert max(map(len, texts)) < 200
    assert len(set(texts)) == len(texts)
