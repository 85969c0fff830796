import datetime

import numpy as np
import pandas as pd
import pytest

from posterity.errors import InputError
from tests.support.tables import levels, load, values


def column(cells, label=False, declared=False, **options):
    frame = pd.DataFrame({"v": cells})
    factors = {"v": declared} if declared is not False else None
    return load(frame, "v", "v" if label else "", factors, **options)["v"]


def test_empty_cells_and_na_are_missing(write):
    frame = load(write("y,g\nNA,a\n,NA\n3,\nNaN,b\n"), "y g")
    assert values(frame) == {"g": ["a", None, None, "b"], "y": [None, None, 3, None]}
    assert list(frame.index) == [1, 2, 3, 4]


def test_codes_for_missing_are_the_same_as_empty_cells(write):
    coded = load(write("y,g\n9999,a\n9999.0,n/a\nn/a,9999\n2,b\n"), "y g", missing=["9999", "n/a"])
    pd.testing.assert_frame_equal(coded, load(write("y,g\nNA,a\nNA,\nNA,\n2,b\n"), "y g"))


@pytest.mark.parametrize("kind", ["int64", "float32", "Int16", "category"])
def test_codes_for_missing_match_typed_numbers(kind):
    assert column(pd.Series([1, -99, 2], dtype=kind), missing=["-99.0"]).isna().tolist() == [
        0,
        1,
        0,
    ]


@pytest.mark.parametrize("stray", ["12o", "n/a"])
def test_one_word_among_numbers_is_quoted_with_its_row(write, stray):
    cells = [str(i / 7) for i in range(50_000)]
    cells[41_233] = stray
    with pytest.raises(InputError, match=f"row 41234, line 41235, value `{stray}`"):
        load(write("y\n" + "\n".join(cells)), "y")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["n/a"] * 8 + ["1", "2"], "holds numbers, but has text in 8 of 10 rows"),
        ([1, 2, "x"], "row 3, value `x`"),
        ([f"{i}%" for i in range(20)], "with a unit"),
        ([f"${i},000.50" for i in range(1, 20)], "with a unit"),
        (["1,234", "2,500"], "decimal mark is unclear"),
        (["0.5", "0.7", "1,5"], "decimal mark is unclear"),
        (["2024-01-05", "2024-02-06"], "dates or times"),
        (["5 Jan 2024", "6 Feb 2024"], "dates or times"),
        (["1:05", "2:30"], "dates or times"),
        ([datetime.date(2024, 1, 5)], "dates or times"),
        (pd.to_timedelta([1, 2], unit="s"), "dates or times"),
        ([1.0, np.inf], r"infinite in 1 of 2 rows \(first: row 2"),
        (["1", "-Inf"], "infinite"),
        ([2**60, 2**60 + 1], "too long to tell apart"),
        (["07", *map(str, range(20))], "leading zeros"),
        ([[1], [2]], "neither numbers nor text"),
        (["Control", "control", "control "], "`Control`, `control`"),
        (["very high", "very  high"], "nearly the same"),
        (["yes", "yes."], "nearly the same"),
    ],
)
def test_an_unclear_column_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        column(cells)


def test_a_point_in_a_file_with_semicolons_may_be_ambiguous(write):
    path = write("y;x\n1.234;1\n2.500;2\n")
    with pytest.raises(InputError, match="decimal"):
        load(path, "y")
    assert values(load(path, "y", decimal=".")) == {"y": [1.234, 2.5]}
    assert values(load(path, "y", decimal=",")) == {"y": [1234, 2500]}


@pytest.mark.parametrize(
    ("cell", "decimal"),
    [("1,234.5", "."), ("1.234,5", ","), ("1\u00a0234,5", ","), ("1'234.5", ".")],
)
def test_a_stated_decimal_mark_allows_thousands_separators(cell, decimal):
    assert column([cell, "7"], decimal=decimal).tolist() == [1234.5, 7]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["T", "F"], ["F", "T"]),
        (["yes", "no"], ["no", "yes"]),
        (["007", "7", "10"], ["007", "7", "10"]),
        (["b", "B2", "a", "ü"], ["B2", "a", "b", "ü"]),
        (["None", "FALSE", "?", "<5", "=1+1"], ["<5", "=1+1", "?", "FALSE", "None"]),
        (["20 mg", "10 mg"], ["10 mg", "20 mg"]),
        (["a", "a ", "\u00a0a"], ["a"]),
        (["\u00e9", "e\u0301"], ["\u00e9"]),
        (pd.period_range("2024Q1", periods=2, freq="Q"), ["2024Q1", "2024Q2"]),
    ],
)
def test_words_become_levels_as_written_and_sorted(cells, expected):
    factor = column(cells)
    assert levels(factor) == expected
    assert not factor.cat.ordered


def test_a_file_keeps_its_levels_as_written(write):
    frame = load(write("id,flag\n007,T\n7,F\n"), "flag", labels="id")
    assert values(frame) == {"flag": ["T", "F"], "id": ["007", "7"]}


@pytest.mark.parametrize("cells", [["true", "False", "TRUE"], [True, False, True], [True, None]])
def test_true_and_false_have_both_levels(cells):
    factor = column(cells)
    assert levels(factor) == ["FALSE", "TRUE"]
    assert factor[1] == "TRUE"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([10.0, 2.0, -0.0, 0.0], ["0", "2", "10"]),
        (["10", "2.0", "2", "NaN"], ["2", "10"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["1", "2", "3b"], ["1", "2", "3b"]),
        ([2**60 + 1, 2**60], [str(2**60), str(2**60 + 1)]),
        ([10**30 + 1, 10**30], [str(10**30), str(10**30 + 1)]),
        (np.array([0.1, 0.2], dtype="float32"), ["0.1", "0.2"]),
        ([datetime.date(2024, 1, 5)], ["2024-01-05"]),
    ],
)
def test_labels_are_exact_and_numbers_sort_by_value(cells, expected):
    assert levels(column(cells, label=True)) == expected
    assert levels(column(cells, declared=None)) == expected


def test_labels_that_a_double_may_have_merged_are_refused():
    with pytest.raises(InputError, match="too large"):
        column([2.0**60, 1.0], label=True)


@pytest.mark.parametrize("cells", [[1.0, 0.5], ["1.0", "0.50"], ["01", "5e-1"], ["1", "0,5"]])
def test_declared_levels_match_numbers_by_value(cells):
    factor = column(cells, declared=["2", "1", "0.5"])
    assert factor.tolist() == ["1", "0.5"]
    assert levels(factor) == ["2", "1", "0.5"]
    assert factor.cat.ordered


@pytest.mark.parametrize("cells", [["007", "7"], ["AA", "Aa", "aa"], ["NA", "EU"], ["1", "2+"]])
def test_declaring_levels_settles_any_doubt(cells):
    assert column(cells, declared=cells).tolist() == cells


def test_declared_levels_match_booleans_in_any_case():
    assert column([True, False], declared=["true", "false"]).tolist() == ["true", "false"]


def test_a_value_outside_the_declared_levels_is_refused():
    with pytest.raises(InputError, match=r"row 2, value `hihg`\)\. Did you mean `high`"):
        column(["low", "hihg", None], declared=["low", "high"])


@pytest.mark.parametrize("count", [2.5, -1, None, "many"])
def test_counts_are_whole_numbers(count):
    with pytest.raises(InputError, match=r"`n`.*row 2"):
        load(pd.DataFrame({"y": [1, 2], "n": [3, count]}), "y", counts="n")
