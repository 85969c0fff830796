import sqlite3
import sys
import traceback
from contextlib import closing

import pandas as pd
import pytest

from posterity.data.loading import load_table
from posterity.data.raw import TransientSourceError
from posterity.data.table import Needs
from posterity.errors import InputError, PosterityError
from posterity.spec.source import DataSpec
from tests.support.tables import load, values

SECRET = "hunter2"


def load_from(base, source, columns="y", **options):
    needs = Needs(frozenset(columns.split()))
    return values(load_table(DataSpec(source=source, **options), {}, needs, base).frame)


@pytest.fixture
def database(tmp_path):
    path = tmp_path / f"{SECRET}.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            """
            create table visits (id text primary key, "y value" real, y, seen datetime);
            insert into visits values ('b', 2.5, 2, 'never'), ('a', null, '1', null);
            create view later as select * from visits where id = 'b';
            """
        )
    return path


def test_a_pattern_joins_files_by_column_name_and_names_each(write, tmp_path):
    write("x;y\n1;2\n", "wave [1]/p2.csv")
    write("y,x,extra\n3,4,5\n6,7,8\n", "wave [1]/p1.csv")
    write("y,x\n", "wave [1]/p3.csv")
    write("lock", "wave [1]/~$p1.csv")
    expected = {"filename": ["p1.csv", "p1.csv", "p2.csv"], "x": [4, 7, 1], "y": [3, 6, 2]}
    for query in (None, "select * from source"):
        assert load_from(tmp_path / "wave [1]", "*.csv", "x y filename", query=query) == expected


def test_files_that_disagree_on_the_decimal_mark_are_refused(write, tmp_path):
    write("x;y\n1;1,250\n", "a.csv")
    write("x,y\n1,2.500\n", "b.csv")
    with pytest.raises(InputError, match=r"decimal mark.*b\.csv"):
        load_from(tmp_path, "*.csv")


def test_a_list_may_mix_formats(write, tmp_path):
    write("y,g\n1,a\n", "a[1].csv")
    pd.DataFrame({"y": [2.5], "g": pd.Categorical(["b"])}).to_parquet(tmp_path / "b.parquet")
    assert load_from(tmp_path, ["b.parquet", "a[1].csv"], "y g") == {"g": ["b", "a"], "y": [2.5, 1]}


def test_files_that_order_their_levels_alike_keep_that_order(tmp_path):
    for name, order in {"a": "zy", "b": "zy", "other": "yz"}.items():
        factor = pd.Categorical(["y"], list(order), ordered=True)
        pd.DataFrame({"g": factor}).to_parquet(tmp_path / f"{name}.parquet")
    assert list(load(tmp_path / "?.parquet", "g")["g"].cat.categories) == ["z", "y"]
    assert not load(tmp_path / "*.parquet", "g")["g"].cat.ordered


@pytest.mark.parametrize("query", [None, "select y as y from source"])
@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("y\n3\n4o\n", r"b\.csv, row 2, line 3, value `4o`"),
        ("Y2\n3\n", r"no column `y` in b\.csv"),
        ("y,x\n3\n", r"^b\.csv: The row on line 2"),
    ],
)
def test_a_mistake_names_its_file(write, tmp_path, second, message, query):
    write("y\n1\n2\n", "a.csv")
    write(second, "b.csv")
    with pytest.raises(InputError, match=message):
        load_from(tmp_path, "*.csv", query=query)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("dta.csv", "no such file.*Did you mean `data.csv`"),
        ("*.tsv", "No file matches"),
        (".", "folder"),
        (["data.csv", "./*.csv"], "twice"),
        ("env:POSTERITY_TEST_UNSET", "not set"),
        ("sqlite:///absent.db", "needs `table`"),
        ("x" * 300, "no such file"),
    ],
    ids=lambda given: str(given)[:20],
)
def test_a_source_that_is_not_there_is_refused(write, tmp_path, source, message):
    write("y\n1\n")
    with pytest.raises(InputError, match=message):
        load_from(tmp_path, source)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "sav", "dta", "csv.gz"])
def test_a_damaged_file_is_refused(write, suffix):
    with pytest.raises(InputError, match="damaged"):
        load(write("y\n1\n", f"data.{suffix}"), "y")


@pytest.mark.parametrize(
    ("module", "name", "extra"),
    [("python_calamine", "d.xlsx", "excel"), ("pyreadstat", "d.sav", "spss")],
)
def test_an_absent_extra_is_named(write, monkeypatch, module, name, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(PosterityError, match=rf"posterity\[{extra}\]"):
        load(write("", name), "y")


def test_a_database_table_is_read_in_the_order_of_its_key(database):
    url, base = f"sqlite:///{database.name}", database.parent
    assert load_from(base, url, "id y", table="visits") == {"id": ["a", "b"], "y": [1, 2]}
    query = 'select "y value" as y from source'
    assert load_from(base, url, table="main.later", query=query) == {"y": [2.5]}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("vists", "Did you mean `visits`"),
        ("a.b", "no table"),
        ("visits; drop view later", "no table"),
    ],
)
def test_an_unknown_table_is_refused(database, table, message):
    with pytest.raises(InputError, match=message):
        load(f"sqlite:///{database}", "y", table=table)


def test_a_locked_database_is_worth_retrying(database):
    with closing(sqlite3.connect(database)) as writer:
        writer.execute("begin exclusive")
        with pytest.raises(TransientSourceError):
            load(f"sqlite:///{database}?timeout=0", "y", table="visits")


def test_a_broken_view_is_not_worth_retrying(database):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("drop table visits")
    with pytest.raises(InputError):
        load(f"sqlite:///{database}", "y", table="later")


def test_the_environment_can_hold_the_source(database, monkeypatch):
    monkeypatch.setenv("STUDY", f"sqlite:///{database}")
    assert values(load("env:STUDY", "y", table="visits")) == {"y": [1, 2]}


@pytest.mark.parametrize(
    ("address", "table"),
    [
        ("{folder}/{secret}.csv", None),
        ("{folder}/{secret}/absent.csv", None),
        ("{folder}/{secret}.db", None),
        ("sqlite:///{folder}/{secret}.db", "absent"),
        ("sqlite:///{folder}/{secret}.csv", "visits"),
        ("sqlite:///{folder}/{secret}/absent.db", "visits"),
        ("{secret}://user:{secret}@/db", "visits"),
        ("postgresql://user:{secret}@:{secret}/db", "visits"),
        ("postgresql://user:{secret}@/db?host={folder}/{secret}", "visits"),
    ],
)
def test_the_value_of_a_variable_is_never_shown(database, write, monkeypatch, address, table):
    write("y\n1\n2\nx\n", f"{SECRET}.csv")
    monkeypatch.setenv("STUDY", address.format(folder=database.parent, secret=SECRET))
    with pytest.raises(PosterityError) as refusal:
        load("env:STUDY", "y", table=table)
    assert SECRET not in "".join(traceback.format_exception(refusal.value))


def test_a_server_that_is_down_is_worth_retrying(tmp_path):
    with pytest.raises(TransientSourceError, match="did not answer"):
        load(f"postgresql://user@/db?host={tmp_path}", "y", table="visits")
