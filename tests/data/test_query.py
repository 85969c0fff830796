from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from posterity.data import confined
from posterity.errors import InputError
from tests.support.tables import levels, load, values

VISITS = pd.DataFrame(
    {
        "id": ["007", "7", "7"],
        "day": ["2024-01-01", "2024-01-11", "2024-02-01"],
        "died": ["false", "TRUE", "false"],
        "severity": ["2", "9999", " 10"],
        "rt": ["9", "10", "timeout"],
        "arm": ["Control", "control", "treated"],
    }
)


def result(select, **options):
    return values(load(VISITS, "v", query=select, **options))["v"]


def test_a_query_sees_numbers_booleans_dates_and_missing_values():
    assert result("select if(died, 5, severity) v from source") == [2, 5, 10]
    assert result("select max(severity) v from source", missing=["9999"]) == [10]
    assert result("select day - date '2024-01-01' v from source;") == [0, 10, 31]
    assert result("with t as (from source) select count(distinct id::text) v from t") == [2]


def test_an_empty_column_compares_with_text_and_with_numbers(write):
    query = "select y, x from source where x is distinct from 'out' and coalesce(x, 0) < 1"
    assert values(load(write("y,x\n1,\n"), "x y", query=query)) == {"x": [None], "y": [1]}


def test_what_a_query_computes_is_no_code_for_missing():
    assert result("select severity - 2 v from source limit 1", missing=["0"]) == [0]


def test_decimal_commas_are_numbers_in_a_query(write):
    query = "select 2 * y as v, 1.500 as w from source"
    frame = load(write("y;x\n1,5;1\n1.000;2\n"), "v w", query=query, decimal=",")
    assert values(frame) == {"v": [3, 2000], "w": [1.5, 1.5]}


def test_ids_pass_through_a_query_exactly(write):
    path = write(f"a,b,c,d\n007,{2**60},{10**30},1.1\n7,{2**60 + 1},{10**30 + 1},1.10\n")
    passed = load(path, "", labels="a b c d", query="select * from source")
    pd.testing.assert_frame_equal(passed, load(path, "", labels="a b c d"))
    assert passed.nunique().tolist() == [2, 2, 2, 2]


def test_levels_keep_their_order_under_another_name():
    order = ["it's low", 'very "high"']
    frame = pd.DataFrame({'a "b"': pd.Categorical(order[::-1], order, ordered=True)})
    assert levels(load(frame, "v", query='select "a ""b""" v from source')["v"]) == order


@pytest.mark.parametrize(
    ("select", "message"),
    [
        ("select max(rt) v from source", "row 3, value `timeout`"),
        ("select max(rt)::varchar v from source", "value `timeout`"),
        ("select 1 v from source where rt > '9'", "value `timeout`"),
        ("select 1 v from source where arm = 'control'", "`Control`, `control`"),
    ],
)
def test_doubtful_text_that_only_the_query_uses_is_refused(select, message):
    with pytest.raises(InputError, match=message):
        result(select)


def test_a_query_can_mend_doubtful_text():
    assert result("select try_cast(rt as double) v from source") == [9, 10, None]
    assert result("select if(rt = 'timeout', 99, rt::int) v from source") == [9, 10, 99]
    assert result("select nullif(rt, 'timeout') v from source") == [9, 10, None]
    assert result("select lower(arm) v from source") == ["control", "control", "treated"]


def test_padded_numbers_are_not_compared_as_text():
    frame = pd.DataFrame({"week": ["09", "100", "20"]})
    assert values(load(frame, "v", query="select max(week) v from source")) == {"v": [100]}
    assert values(load(frame, "v", query="select left(week, 1) v from source")) == {"v": [0, 1, 2]}


@pytest.mark.parametrize(
    "select",
    [
        "select * from read_csv('{file}')",
        "select * from '{file}'",
        'with "{file}" as (from \'{file}\') from "{file}"',
        "select (select content from read_text('{file}')) v from source",
        "from glob('{folder}/*')",
        "from query('select 1 v')",
        "from duckdb_settings()",
        "from pg_settings",
        "from VISITS",
        "copy source to '{folder}/out.csv'",
        "select 1 v; copy source to '{folder}/out.csv'",
        "attach '{folder}/out.db'",
        "set enable_external_access = true",
        "load json",
        "pragma version",
        "-- nothing",
    ],
)
def test_a_query_reaches_nothing_but_its_source(write, select):
    file = write("v\n424242\n")
    with pytest.raises(InputError, match=r"^data\.query: ") as refusal:
        result(select.format(file=file, folder=file.parent))
    assert "424242" not in str(refusal.value)
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize(
    ("select", "message"),
    [
        ("from source using sample 2", "without a seed"),
        ("selct * from source", "syntax error"),
        ("select severty v from source", "severity"),
        ("select 1 v from source where false", "no rows"),
        ("select *, 1 v, 2 severity from source", r"`severity` twice.*replace"),
        ("select 1 / 0 v from source", "infinite.*row 1 of the query's result"),
        ("select 1 w from source", "no column `v` in the query's result"),
        ("select " + "(" * 3000 + "1" + ")" * 3000, "data.query"),
        ("select " + "1+" * 900 + "x", "data.query"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_in_a_query_is_refused(select, message):
    with pytest.raises(InputError, match=message):
        result(select)


def test_columns_that_sql_cannot_tell_apart_are_refused():
    frame = pd.DataFrame({"Y": [1], "y": [2], "x": [3]})
    with pytest.raises(InputError, match="`Y`, `y`"):
        load(frame, "v", query="select y v from source")
    assert values(load(frame, "x", query="select * from source")) == {"x": [3]}


def test_sums_samples_and_row_order_are_the_same_on_every_run():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"g": rng.integers(50, size=300_000), "y": rng.lognormal(0, 9, 300_000)})
    query = "select g, sum(y) y, random() r from source tablesample 90% (bernoulli, 1) group by g"
    first, second = (load(frame, "g y r", query=query) for _ in range(2))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


@pytest.mark.parametrize(
    ("limit", "most", "select"),
    [
        ("QUERY_SECONDS", 0, "select sum(range) v from range(100_000_000_000_000)"),
        ("QUERY_MEGABYTES", 250, "select length(repeat('x', 2_000_000_000)) v"),
        ("QUERY_MEGABYTES", 250, "select 1 v from range(length(repeat('x', 2_000_000_000)))"),
        ("QUERY_MEGABYTES", 250, "select repeat('x', 1_000_000 + range) v from range(2000)"),
        ("QUERY_ROWS", 1_000, "select range v from range(100_000_000_000_000)"),
    ],
)
def test_a_query_is_stopped_at_a_limit(monkeypatch, limit, most, select):
    lowered = replace(getattr(confined, limit), most=most)
    monkeypatch.setattr(confined, limit, lowered)
    with pytest.raises(InputError, match=f"{lowered.what}, and the limit is {most:,}"):
        result(select)


def test_a_query_may_always_return_as_many_rows_as_its_source(monkeypatch):
    monkeypatch.setattr(confined, "QUERY_ROWS", replace(confined.QUERY_ROWS, most=1))
    assert result("select 1 v from source") == [1, 1, 1]


def test_a_failure_after_the_first_rows_is_refused():
    with pytest.raises(InputError, match="too far"):
        result("select if(range < 900_000, 1, error('too far')) v from range(1_000_000)")
