import re

import formulaic
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from posterity.errors import InputError
from posterity.spec.factors import CODINGS, FactorSpec
from tests.support.designs import declared, learnt, mixed_table, names

TABLE = mixed_table()


# colnames(brms::standata(formula, d)$X), without the intercept.
@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("a:b + b", "bb2 bb3 bb1:aa2 bb2:aa2 bb3:aa2"),
        ("x:a + a", "aa2 aa1:x aa2:x"),
        ("x + a:z + z", "x z z:aa2"),
        ("0 + x + x:a", "x x:aa1 x:aa2"),
        ("0 + x:a + b:c", "x:aa1 x:aa2 bb1:cc1 bb2:cc1 bb3:cc1 bb1:cc2 bb2:cc2 bb3:cc2"),
        ("(a + c + x)^3", "aa2 cc2 x aa2:cc2 aa2:x cc2:x aa2:cc2:x"),
        ("(a + c) / x", "aa2 cc2 aa1:cc1:x aa2:cc1:x aa1:cc2:x aa2:cc2:x"),
        ("(a + c) * (x + z) - c", "aa2 x z aa2:x aa2:z x:cc2 z:cc2"),
        ("a:c + a:b", "aa1:cc1 aa2:cc1 aa1:cc2 aa2:cc2 aa1:bb2 aa2:bb2 aa1:bb3 aa2:bb3"),
        ("log(x) + I(x^2) + poly(z, 2) + scale(z)", "logx IxE2 polyz21 polyz22 scalez"),
        ("factor(h) + I(x/10) + I(x*z-1) + log(x+0.5)", "factorh2 factorh3 IxD10 IxMUzM1 logxP0.5"),
    ],
)
def test_columns_have_the_names_and_order_of_brms(right, expected):
    assert names(learnt(f"y ~ {right}", TABLE).population) == expected


# brms::default_prior(formula, d)$coef
@pytest.mark.parametrize(
    ("right", "population", "specific", "monotonic"),
    [
        ("a * mo(m)", "aa2", "", "mom mom:aa2"),
        ("a + a:mo(m)", "aa2", "", "aa1:mom aa2:mom"),
        ("0 + mo(m) * a", "aa1 aa2", "", "mom mom:aa2"),
        ("x * mo(m) * a", "x aa2 x:aa2", "", "mom mom:x mom:aa2 mom:x:aa2"),
        ("cs(a * x) + z", "z", "aa2 x aa2:x", ""),
        ("cs(x:a) + cs(a)", "", "aa2 x:aa1 x:aa2", ""),
    ],
)
def test_special_columns_have_the_names_of_brms(right, population, specific, monotonic):
    design = learnt(f"y ~ {right}", TABLE)
    found = design.population, design.specific, design.monotonic
    assert tuple(map(names, found)) == (population, specific, monotonic)


def test_ordinary_and_specific_terms_are_margins_of_each_other():
    design = learnt("y ~ a + c + cs(a:c)", TABLE)
    assert (names(design.specific), design.notes) == ("aa2:cc2", ())


FORMULAIC_CODINGS = {
    "treatment": "contr.treatment",
    "sum": "contr.sum",
    "helmert": "contr.helmert",
    "repeated": "contr.diff",
    "poly": "contr.poly",
}


@pytest.mark.parametrize("coding", FORMULAIC_CODINGS)
@pytest.mark.parametrize(
    "right",
    [
        "a * b * x",
        "(a + b + z)^2",
        "b / a",
        "0 + a:b",
        "0 + b + a",
        "b + b:x",
        "b * scale(x) + center(z) + log(x) + I(x * z)",
        "poly(x, 3) * b",
    ],
)
def test_values_agree_with_formulaic(right, coding):
    ours = learnt(f"y ~ {right}", TABLE, b=coding).matrices(TABLE).population
    coded = re.sub(r"\bb\b", f"C(b, {FORMULAIC_CODINGS[coding]})", right)
    theirs = formulaic.model_matrix(coded, TABLE).drop(columns="Intercept", errors="ignore")
    assert ours.shape == theirs.shape
    equal = np.isclose(ours[:, :, None], theirs.to_numpy(float)[:, None, :]).all(axis=0)
    assert equal.any(axis=0).all()
    assert equal.any(axis=1).all()


def test_each_column_holds_what_its_name_says():
    design = learnt("y ~ 0 + a:b:x", TABLE)
    for column, values in zip(design.population, design.matrices(TABLE).population.T, strict=True):
        a, b, _ = column.name.split(":")
        assert_array_equal(values, (TABLE.a == a[1:]) * (TABLE.b == b[1:]) * TABLE.x)


@pytest.mark.parametrize(
    ("right", "replacing"),
    [("0 + a + b + x", "aa1 aa2"), ("0 + a:c", "aa1:cc1 aa2:cc1 aa1:cc2 aa2:cc2"), ("0 + a:x", "")],
)
def test_only_cell_means_replace_the_intercept(right, replacing):
    columns = learnt(f"y ~ {right}", TABLE).population
    assert names(column for column in columns if column.replaces_intercept) == replacing


def test_an_implicit_intercept_keeps_contrasts():
    design = learnt("~ 0 + b", TABLE, implicit_intercept=True)
    assert (design.intercept, names(design.population)) == (False, "bb2 bb3")


@pytest.mark.parametrize("coding", CODINGS)
def test_copies_of_rows_get_the_same_values(coding):
    design = learnt(
        "y ~ b * scale(x) + poly(z, 2) + factor(h) + b:mo(m) + offset(center(x))", TABLE, b=coding
    )
    copies = TABLE.iloc[[7, 3, 3]].assign(b=lambda rows: rows.b.cat.remove_unused_categories())
    whole, part = design.matrices(TABLE), design.matrices(copies)
    for field in ("population", "multipliers", "offset"):
        assert_allclose(getattr(part, field), getattr(whole, field)[[7, 3, 3]], atol=1e-14)
    assert_array_equal(part.steps[0], whole.steps[0][[7, 3, 3]])


def test_no_rows_give_empty_matrices():
    matrices = learnt("y ~ a * scale(x) + (1 | g)", TABLE).matrices(TABLE.iloc[:0])
    assert (matrices.population.shape, matrices.groups[0].values.shape) == ((0, 3), (0, 1))


def test_a_model_s_contrasts_win_over_the_factor_s():
    factors = {"a": FactorSpec(contrasts="sum"), "b": FactorSpec(contrasts="sum")}
    design = learnt("y ~ a + b", TABLE, factors=factors, b="poly")
    assert names(design.population) == "aa1 b.L b.Q"


def test_levels_keep_their_spelling():
    levels = ["very high", "?", "a_b", "<5", "ü", "FALSE", "None"]
    table = pd.DataFrame({"v": declared(levels, levels)})
    design = learnt("y ~ v", table)
    assert [column.name for column in design.population] == [f"v{level}" for level in levels[1:]]
    assert_array_equal(design.matrices(table).population, np.eye(7)[:, 1:])


def test_monotonic_interactions_have_steps_and_multipliers():
    design = learnt("y ~ mo(m) * b + mo(m):mo(k)", TABLE, b="sum")
    matrices = design.matrices(TABLE)
    assert names(design.monotonic) == "mom mom:bb1 mom:bb2 mom:mok"
    assert [name for name, _ in design.monotonic[3].factors] == ["m", "k"]
    assert_array_equal(matrices.multipliers[:, 1:3], matrices.population)
    assert_array_equal(matrices.multipliers[:, [0, 3]], 1)
    assert_array_equal(matrices.steps[2][:, 0], TABLE.m.cat.codes)
    assert_array_equal(matrices.steps[3].T, [TABLE.m.cat.codes, TABLE.k.cat.codes])


@pytest.mark.parametrize(
    ("column", "levels", "steps"),
    [
        (declared(["low", "top"], ["no", "low", "mid", "top"]), "no low mid top", [1, 3]),
        ([100.0, 0.5, 20.0], "0.5 20 100", [2, 0, 1]),
        (pd.Categorical(["10", "2"], categories=["2", "10"]), "2 10", [1, 0]),
    ],
)
def test_mo_steps_through_declared_levels_or_distinct_numbers(column, levels, steps):
    table = pd.DataFrame({"v": column})
    design = learnt("y ~ mo(v)", table)
    assert design.levels == {"v": tuple(levels.split())}
    assert_array_equal(design.matrices(table).steps[0][:, 0], steps)


@pytest.mark.parametrize(
    ("right", "columns", "message"),
    [
        ("v + v1", {"v": declared(["0", "1"], ["0", "1"]), "v1": [1.0, 2.0]}, "`v` and `v1`"),
        ("Intercept", {"Intercept": [1.0, 2.0]}, "named `Intercept`"),
        ("mo(v)", {"v": pd.Categorical(["high", "low"])}, "`factors.v.levels`"),
        ("v", {"v": pd.Categorical(["one", "one"])}, "`v` is `one` in every row"),
        ("factor(v)", {"v": np.arange(1001.0)}, "1,001 levels"),
        ("factor(u):factor(v)", dict.fromkeys("uv", np.arange(900.0)), "810,000 columns"),
        ("u:v", dict.fromkeys("uv", (1e200, 1.0)), "too large"),
    ],
)
def test_refuses(right, columns, message):
    table = pd.DataFrame(columns)
    with pytest.raises(InputError, match=re.escape(message)):
        learnt(f"y ~ {right}", table).matrices(table)


def test_too_many_values_are_refused_before_they_are_made():
    with pytest.raises(InputError, match="distinct rows times columns"):
        learnt("y ~ factor(v)", pd.DataFrame({"v": np.arange(300_000.0) % 1000}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b": pd.Categorical(["b4"])}, "`b` had no level `b4`"),
        ({"h": 1.5}, "`h` had no level `1.5`"),
        ({"h": np.nan}, "`h` is missing in 1 of 1 rows"),
    ],
)
def test_new_rows_need_known_levels(change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        learnt("y ~ b + mo(h)", TABLE).matrices(TABLE.iloc[:1].assign(**change))
