import re

import numpy as np
import pandas as pd
import pytest

from tests.support.designs import declared, learnt, mixed_table

TABLE = mixed_table().assign(
    three=3.0,
    twice=lambda rows: 2 * rows.x,
    total=lambda rows: 1e-6 * rows.x + 1e-6 * rows.z,
    huge=lambda rows: 1e9 + rows.z,
    huge_too=lambda rows: (1e9 + rows.z) / 3,
    tiny=lambda rows: 1e-200 * rows.x,
)


def aliased(design):
    notes = [note for note in design.notes if "cannot tell apart" in note]
    return [" ".join(re.findall("`(.*?)`", note)) for note in notes]


@pytest.mark.parametrize(
    "right", ["a * b * x", "huge * a + tiny", "0 + b + huge", "b * mo(m) + (1 | g)", "0", "0 + a:b"]
)
def test_a_sound_design_has_no_notes_at_any_scale(right):
    assert learnt(f"y ~ {right}", TABLE).notes == ()


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("x + three", ["Intercept three"]),
        ("a + x + z + twice", ["x twice"]),
        ("x + z + total + a", ["x z total"]),
        ("three + x + twice + z", ["Intercept three", "x twice"]),
        ("huge + x + huge_too", ["huge huge_too"]),
        ("huge + x + twice", ["x twice"]),
        ("x + cs(x)", ["x cs(x)"]),
        ("h + mo(h)", ["Intercept h moh"]),
    ],
)
def test_names_the_columns_that_cannot_be_told_apart(right, expected):
    assert aliased(learnt(f"y ~ {right}", TABLE)) == expected


def test_more_columns_than_rows():
    assert aliased(learnt("y ~ x + z", TABLE.iloc[:2])) == ["Intercept x z"]


def test_many_aliased_sets_make_few_notes():
    table = pd.DataFrame({"u": np.arange(40.0), "v": np.arange(40.0)})
    assert len(learnt("y ~ factor(u) + factor(v)", table).notes) == 6


def test_a_declared_level_without_rows_is_kept():
    design = learnt("y ~ v", pd.DataFrame({"v": declared(["a", "c"], ["a", "b", "c"])}))
    level, prior = design.notes
    assert "No row has `v` at `b`" in level
    assert "`vb`" in prior
    assert "posterior is its prior" in prior


def test_an_empty_reference_level_ties_the_others_to_the_intercept():
    design = learnt("y ~ v", pd.DataFrame({"v": declared(["b", "c"], ["a", "b", "c"])}))
    assert aliased(design) == ["Intercept vb vc"]


def test_an_empty_cell_is_named_with_its_consequence():
    table = TABLE[(TABLE.a != "a1") | (TABLE.b != "b2")]
    design = learnt("y ~ a * b", table)
    assert design.notes[0] == "`a:b` has no rows at `a1:b2`."
    assert aliased(design) == ["bb2 aa2:bb2"]


def test_says_which_differences_are_assumed_zero():
    (note,) = learnt("y ~ b", TABLE, b={"rest": "(b2 + b3) / 2 ~ b1"}).notes
    assert "Assumed to be zero: `mean(b3) - mean(b2)`" in note


def test_mo_points_out_a_skipped_whole_number():
    (note,) = learnt("y ~ mo(v)", pd.DataFrame({"v": [1.0, 2.0, 4.0]})).notes
    assert "`1`, `2`, `4`" in note
