import subprocess
import sys
import uuid
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from posterity.data.loading import conform
from posterity.data.raw import MissingColumnError
from posterity.data.table import Needs
from posterity.errors import InputError
from tests.support.tables import levels, load, values

FRAME = pd.DataFrame({"arm": ["b", "a", None], "y": [1.5, None, 3], "ok": [True, False, True]})


def test_every_kind_of_table_gives_the_same(tmp_path):
    FRAME.to_csv(tmp_path / "d.csv")
    FRAME.to_parquet(tmp_path / "d.parquet")
    expected = load(FRAME, "arm y ok")
    assert values(expected) == {
        "arm": ["b", "a", None],
        "ok": ["TRUE", "FALSE", "TRUE"],
        "y": [1.5, None, 3],
    }
    for given in (
        tmp_path / "d.csv",
        str(tmp_path / "d.parquet"),
        pa.table(FRAME),
        pa.table(FRAME).to_reader(),
        FRAME.astype(object).set_axis([7, 7, 0]),
        FRAME.convert_dtypes(),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
    ):
        pd.testing.assert_frame_equal(load(given, "arm y ok"), expected)


def test_a_table_survives_parquet(tmp_path):
    frame = load(FRAME, "arm y ok", factors={"arm": ["c", "b", "a"]})
    frame.to_parquet(tmp_path / "snapshot.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "snapshot.parquet"), frame)


@pytest.mark.parametrize("ordered", [True, False])
def test_a_categorical_keeps_its_order(tmp_path, ordered):
    dose = pd.Categorical(["high", "low"], ["low", "mid", "high"], ordered)
    frame = pd.DataFrame({"dose": dose})
    frame.to_parquet(tmp_path / "d.parquet")
    for given in (frame, pa.table(frame), tmp_path / "d.parquet"):
        for query in (None, "select dose from source"):
            factor = load(given, "dose", query=query)["dose"]
            assert levels(factor) == ["low", "mid", "high"]
            assert factor.cat.ordered


def test_merely_sorted_categories_declare_nothing():
    factor = load(pd.DataFrame({"g": pd.Categorical(["10", "2"])}), "g")["g"]
    assert levels(factor) == ["2", "10"]
    assert not factor.cat.ordered


def test_a_dictionary_that_only_compresses_declares_nothing():
    table = pa.table({"g": pa.array(["b", "a"]).dictionary_encode()})
    assert levels(load(table, "g")["g"]) == ["a", "b"]


def test_decimals_and_uuids_are_read(tmp_path):
    key = uuid.UUID(int=5)
    table = pa.table({"id": pa.array([key.bytes], pa.uuid()), "y": [Decimal("1.500")]})
    pq.write_table(table, tmp_path / "d.parquet")
    frame = load(tmp_path / "d.parquet", "y", labels="id", decimal=",")
    assert values(frame) == {"id": [str(key)], "y": [1.5]}


@pytest.mark.parametrize("query", [None, "select * from source where y > 0"])
def test_an_unused_column_is_neither_judged_nor_kept(write, query):
    path = write("y,age,name\n1,12o,Ann\n2,inf,ann\n3,4,ANN\n")
    assert values(load(path, "y", query=query)) == {"y": [1, 2, 3]}


def test_a_misspelt_column_is_refused_with_the_nearest():
    with pytest.raises(MissingColumnError, match=r"no column `amr`.*Did you mean `arm`") as refusal:
        load(FRAME, "y amr")
    assert refusal.value.column == "amr"
    with pytest.raises(InputError, match=r"^factors.amr: .*Did you mean `arm`"):
        load(FRAME, "y", factors={"amr": None})
    with pytest.raises(InputError, match=r"^data.counts: .*no column `n`"):
        load(FRAME, "y", counts="n")


@pytest.mark.parametrize("given", [None, {"y": [1]}, FRAME["y"], FRAME.head(0), [1, 2]])
def test_what_is_no_table_is_refused(given):
    with pytest.raises(InputError):
        load(given, "y")


def test_a_column_is_a_label_only_if_no_formula_needs_its_values():
    grouped = Needs(frozenset("yg"), frozenset("g"))
    assert (grouped | Needs(frozenset("yx"))) == Needs(frozenset("ygx"), frozenset("g"))
    assert (grouped | Needs(frozenset("yg"))).labels == frozenset()


def test_new_rows_are_typed_like_the_old():
    old = load(pd.DataFrame({"dose": [1, 2], "id": ["007", "7"], "x": [0, 1]}), "x", "dose id")
    new = pd.DataFrame({"dose": ["2.0", "1"], "id": ["7", "8"], "x": ["0.5", 2], "other": [[], 1]})
    frame = conform(new, old, ["dose", "id", "x"])
    assert values(frame) == {"dose": ["2", "1"], "id": ["7", "8"], "x": [0.5, 2]}
    assert levels(frame["id"]) == ["007", "7", "8"]
    assert len(conform(new, old, [])) == 2


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"y": [1, None]}, "missing.*row 2"),
        ({"y": ["a"]}, "should hold numbers"),
        ({"x": [1]}, "`y`"),
    ],
)
def test_unusable_new_rows_are_refused(new, message):
    with pytest.raises(InputError, match=message):
        conform(pd.DataFrame(new), load(FRAME, "y"), ["y"])


def test_a_dataframe_needs_no_duckdb():
    script = (
        "import sys, pandas; from tests.support.tables import load\n"
        "load(pandas.DataFrame({'g': ['a']}), 'g'); print('duckdb' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
