import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import posterity
from posterity.errors import InputError
from tests.support.anova import crossed, design_of

TABLE = crossed({"A": 2, "B": 3, "C": 2, "ID": 4}, {"A": 1, "ID": 1})
TABLE = TABLE.assign(
    row=[f"r{k}" for k in range(len(TABLE))],
    one="same",
    zero=0.0,
    copy=TABLE["A"] + "!",
    twice=2 * TABLE["x"] + 1,
    mu=TABLE["x"],
    group=TABLE["ID"].isin(["ID1", "ID2"]),
    exact=(TABLE["A"] == "A1") + 2.0 * (TABLE["B"] == "B1"),
)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ A + A:B", "`A:B` lacks its margins: `B`"),
        ("y ~ x:A", "`x:A` lacks its margins: `x`, `A`"),
        ("y ~ row", "`row` has one row for each level"),
        ("y ~ A + (1 | row)", "`row` has one row for each level"),
        ("y ~ A + one", "`one`: one value"),
        ("y ~ A + zero", "`zero`: one value"),
        ("y ~ A + copy", "`A` and `copy` divide the rows in the same way"),
        ("y ~ A + (1 | copy)", "`A` and `copy` divide the rows in the same way"),
        ("y ~ A + x + twice", "cannot tell `x`, `twice` apart"),
        ("y ~ ID + group", "cannot tell `ID`, `group` apart"),
        ("y ~ A + (1 | A)", "both fixed and random"),
        ("y ~ A + (A | ID)", r"write `\(1 \| ID\) \+ \(1 \| ID:A\)`"),
        ("y ~ x + (1 | ID:x)", "`x` is a covariate"),
        ("y ~ group + (1 | ID:group)", "`group` does not vary within `ID`"),
        ("y ~ 0 + A", "needs a response, an intercept"),
        ("y ~ (1 | ID)", "at least one fixed term"),
        ("y ~ poly(x, 2)", r"no `poly\(\)`"),
        ("y ~ A + offset(x)", r"`offset\(\)`"),
        ("y ~ mu", "Rename the column"),
        ("B ~ A", "needs numbers"),
        ("zero ~ A", "no variance"),
        ("exact ~ A + B", "fit the response exactly"),
    ],
)
def test_mistakes_are_refused(formula, message):
    with pytest.raises(InputError, match=message):
        design_of(formula, TABLE)


@pytest.mark.parametrize(
    ("space", "count"), [("withmain", 18), ("all", 127), ("top", 8), ("bottom", 7)]
)
def test_each_model_is_listed_once(space, count):
    models = design_of("y ~ A * B * C", TABLE, models=space).models
    assert len(models) == len({frozenset(model) for model in models}) == count


@pytest.mark.parametrize("space", ["withmain", "all"])
def test_a_huge_space_is_refused_and_top_is_not(space):
    table = crossed(dict.fromkeys("ABCDEF", 2), repeats=2)
    with pytest.raises(InputError, match=r'more than 10,000 models.*models = "top"'):
        design_of("y ~ A * B * C * D * E * F", table, models=space)
    assert len(posterity.anova("y ~ A * B * C * D * E * F", table, models="top").models) == 64


@pytest.mark.parametrize("rows", [slice(None), slice(3, None)], ids=["balanced", "unbalanced"])
def test_swapping_two_names_swaps_the_labels(rows):
    table, swap = TABLE.iloc[rows], {"A": "B", "B": "A"}
    first = posterity.anova("y ~ A * B + (1 | ID)", table).models
    second = posterity.anova("y ~ A * B + (1 | ID)", table.rename(columns=swap)).models
    second = second.rename(swap).loc[first.index]
    assert ((first["log_bf"] - second["log_bf"]).abs() <= first["error"] + second["error"]).all()


def test_units_and_labels_do_not_matter():
    odd = TABLE.assign(
        y=TABLE["y"] * 1e-6,
        x=TABLE["x"] * 1e3 + 1e9,
        A=TABLE["A"].map({"A1": "<5", "A2": "very high"}),
        ID=TABLE["ID"].str[2:].astype(int),
    )
    plain, changed = (posterity.anova("y ~ A * x + (1 | ID)", table) for table in (TABLE, odd))
    np.testing.assert_allclose(changed.models["log_bf"], plain.models["log_bf"], atol=1e-3)
    np.testing.assert_allclose(changed.classical["f"], plain.classical["f"], rtol=1e-3)
    assert {"A[<5]:x", "A[very high]", "ID[3]"} <= set(changed.draws)


def test_counts_stand_for_rows():
    table = TABLE.assign(n=np.arange(len(TABLE)) % 4)
    counted = posterity.anova("y ~ A + x + (1 | ID)", table, counts="n")
    repeated = posterity.anova("y ~ A + x + (1 | ID)", table.loc[table.index.repeat(table["n"])])
    assert counted.results() == repeated.results()
    assert counted.results()["n"] == table["n"].sum()


def test_the_fingerprint_follows_what_decides_the_results():
    def fingerprint(table, **keys):
        return design_of("y ~ A + x + (1 | ID)", table, **keys).fingerprint()

    assert fingerprint(TABLE) == fingerprint(TABLE.iloc[::-1].assign(B="other"))
    others = [
        TABLE.assign(y=-TABLE["y"]),
        TABLE.assign(x=-TABLE["x"]),
        TABLE.assign(A=TABLE["copy"]),
    ]
    found = {fingerprint(TABLE), fingerprint(TABLE, models="top"), *map(fingerprint, others)}
    assert len(found) == 5


@pytest.mark.parametrize(
    ("formula", "advised"),
    [
        ("y ~ A + group + (1 | ID)", "(1 | ID:A)"),
        ("y ~ A * B + (1 | ID) + (1 | A:ID)", "(1 | ID:B) + (1 | ID:A:B)"),
        ("y ~ A + (1 | ID) + (1 | ID:A)", None),
        ("y ~ group + x + (1 | ID)", None),
    ],
)
def test_absent_slopes_are_advised(formula, advised):
    notes = design_of(formula, TABLE).notes
    assert [note.split("`")[1] for note in notes] == ([advised] if advised else [])


def test_slopes_that_are_the_residual_are_not_advised():
    [note] = design_of("y ~ A * B + (1 | ID)", TABLE.query("C == 'C1'")).notes
    assert note.startswith("Add `(1 | ID:A) + (1 | ID:B)` to")


def test_an_empty_cell_is_named():
    result = posterity.anova("y ~ A * B", TABLE.query("A != 'A1' or B != 'B1'"))
    assert "cannot tell `A`, `B`, `A:B` fully apart" in result.notes[0]
    assert result.classical.empty
    assert "Type III tests are undefined" in repr(result)


def test_a_level_without_rows_is_left_out_with_a_note():
    table = TABLE.assign(A=pd.Categorical(TABLE["A"], ["A2", "A0", "A1"], ordered=True))
    result = posterity.anova("y ~ A", table)
    assert "No row has `A0` in `A`" in result.notes[0]
    np.testing.assert_allclose(result.models, posterity.anova("y ~ A", TABLE).models)


def test_thousands_of_participants_make_no_large_matrix():
    table = crossed({"A": 2, "ID": 3000}, {"ID": 1}, repeats=2, keep=0.9)
    result = posterity.anova("y ~ A + (1 | ID) + (1 | ID:A)", table)
    assert result.design.products.dense.shape == (3, 3)
    assert result.models["error"].max() <= 0.005


def test_building_a_design_imports_no_scipy():
    code = "import sys, posterity.gprior.design; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
