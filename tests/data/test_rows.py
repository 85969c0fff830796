from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posterity.data.rows import collapse, complete_rows
from posterity.data.table import Table
from posterity.errors import InputError
from tests.support.tables import levels

RECORDS = st.lists(
    st.tuples(st.sampled_from("ab"), st.sampled_from([-1.5, 0, 2, 1e300]), st.integers(1, 5)),
    min_size=1,
)


@given(RECORDS)
def test_cells_are_the_sorted_distinct_rows_with_their_counts(records):
    frame = pd.DataFrame(records, columns=["g", "x", "n"]).astype({"g": "category", "x": float})
    rows = complete_rows(Table(frame, "n"), ["x", "g"])
    expected = Counter((g, x) for g, x, n in records for _ in range(n))
    cells = list(rows.cells.itertuples(index=False, name=None))
    assert list(zip(cells, rows.weights, strict=True)) == sorted(expected.items())
    assert [cells[i] for i in rows.cell_of] == [(g, x) for g, x, _ in records]


def test_dropped_rows_are_counted_in_observations():
    frame = pd.DataFrame(
        {"x": [1, np.nan, np.nan, 4, 5], "z": [1, 1, np.nan, 1, 1], "n": [2.0, 3, 4, 0, 1]},
        index=range(1, 6),
    )
    rows = complete_rows(Table(frame, "n"), ["x", "z"])
    assert (rows.n, rows.dropped, rows.missing) == (3, 7, {"x": 7, "z": 4})
    assert list(rows.cell_of.index) == [1, 5]
    assert list(rows.counts) == [2, 1]
    assert complete_rows(Table(frame), ["z"]).n == 4


@pytest.mark.parametrize(("declared", "kept"), [(True, ["a", "b"]), (False, ["b"])])
def test_only_a_declared_level_is_kept_without_rows(declared, kept):
    frame = pd.DataFrame({"g": pd.Categorical(["a", "b"], ordered=declared), "y": [np.nan, 1]})
    assert levels(complete_rows(Table(frame), ["g", "y"]).cells["g"]) == kept


def test_no_complete_row_is_refused():
    with pytest.raises(InputError, match="missing in `x`, `y`"):
        complete_rows(Table(pd.DataFrame({"x": [1, np.nan], "y": [np.nan, 1]})), ["x", "y"])


def test_many_columns_of_many_values_collapse_exactly():
    distinct = np.random.default_rng(1).normal(size=(500, 40))
    cells, weights, _ = collapse(pd.DataFrame(np.tile(distinct, (2, 1))), np.ones(1000, int))
    np.testing.assert_array_equal(cells, np.unique(distinct, axis=0))
    assert set(weights) == {2}


def test_rows_without_columns_are_one_cell():
    cells, weights, cell_of = collapse(pd.DataFrame(index=range(3)), np.array([1, 2, 3]))
    assert (len(cells), list(weights), list(cell_of)) == (1, [6], [0, 0, 0])
