import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posterity.errors import InputError
from tests.support.tables import load, values

CLEAN = "arm,y,note\ncontrol,1.5,a\ntreated,-2,b\ncontrol,0.25,c\n"
EXPECTED = {"arm": ["control", "treated", "control"], "y": [1.5, -2, 0.25]}
SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "semicolons and decimal points": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "rows of empty cells": CLEAN.replace("\n", "\n,,\n") + ",\n",
    "title": "Study 3\n\n" + CLEAN,
    "padded title": "Study 3,,\n,,\n" + CLEAN,
    "Excel's hint": "sep=,\n" + CLEAN,
    "padded cells": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "quoted cells": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "unnamed columns": "," + CLEAN.strip().replace("\n", ",,\n1,") + ",,",
    "line break in a cell": CLEAN.replace(",a\n", ',"a\n""b"", c"\n'),
    "typographic minus": CLEAN.replace("-", "\u2212"),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_saved_in_another_way_reads_the_same(write, text):
    assert values(load(write(text), "arm y")) == EXPECTED


def test_a_compressed_file_reads_the_same(write):
    assert values(load(write(gzip.compress(CLEAN.encode()), "d.csv.gz"), "arm y")) == EXPECTED


@pytest.mark.parametrize("title", ["Study 3, wave 2\n", "Study 3,wave 2,\n"])
def test_a_title_of_several_cells_is_settled_by_header_row(write, title):
    path = write(title + CLEAN)
    with pytest.raises(InputError, match="header_row"):
        load(path, "arm y")
    assert values(load(path, "arm y", header_row=2)) == EXPECTED


def test_an_unusual_delimiter_is_settled_by_its_key(write):
    path = write(CLEAN.replace(",", " "))
    with pytest.raises(InputError, match="delimiter"):
        load(path, "arm y")
    assert values(load(path, "arm y", delimiter=" ")) == EXPECTED


def test_one_column_of_decimal_commas_loses_no_row(write):
    path = write("y\n1,5\n2,5\n")
    with pytest.raises(InputError, match="delimiter"):
        load(path, "y")
    assert values(load(path, "y", delimiter=";")) == {"y": [1.5, 2.5]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_needs_its_key(write, encoding):
    path = write("town,y\nKöln,1\n".encode(encoding))
    with pytest.raises(InputError, match=r"not UTF-8.*`encoding`"):
        load(path, "town")
    assert values(load(path, "town", encoding=encoding)) == {"town": ["Köln"]}


@pytest.mark.parametrize(
    ("row", "problem"),
    [("x,1", "too few"), ("x,1,a,b", "too many"), ("x,1,5,", "too many"), ('x,1,"a', "not closed")],
)
def test_a_ragged_row_is_refused_with_its_line(write, row, problem):
    text = f'Title\narm,y,note\na,1,"two\nlines"\n\n{row}\nb,2,Alice\n'
    with pytest.raises(InputError, match=problem) as refusal:
        load(write(text), "arm")
    assert "line 6" in str(refusal.value)
    assert "Alice" not in str(refusal.value)


def test_a_ragged_first_row_is_no_preamble(write):
    with pytest.raises(InputError, match="line 2 has too few"):
        load(write("a,b,c\n1,2\n" + "1,2,3\n" * 300), "a")


def test_a_ragged_row_is_found_far_down(write):
    with pytest.raises(InputError, match="line 50002 has too many"):
        load(write("a,b\n" + "1,2\n" * 50_000 + "1,2,3\n"), "a")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,x,y\n1,2,3\n", "Duplicate column names: `y`"),
        ("y,x, x\n1,2,3\n", "Duplicate column names: `x`"),
        ("y,x\n", "no rows"),
        ("y,x\n,\n\n", "no rows"),
        ("", "empty"),
        ("id,y\n1,2\n2,3\nTotal,5\n", "last row starts with `Total`"),
    ],
)
def test_a_file_without_a_proper_table_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        load(write(text), "y")


def test_a_totals_row_can_be_dropped_as_the_refusal_says(write):
    query = "select * from source where id::varchar is distinct from 'Total'"
    path = write("id,y\n1,2\n2,3\nTotal,5\n")
    assert values(load(path, "y", query=query)) == {"y": [2, 3]}


def test_a_level_called_total_is_data(write):
    assert len(load(write("knee,y\ntotal,2\npartial,3\ntotal,5\n"), "knee y")) == 3


def test_a_row_that_is_empty_only_in_the_used_columns_is_kept(write):
    assert values(load(write("id,y\n1,\n2,3\n"), "y")) == {"y": [None, 3]}


@settings(max_examples=20)
@given(
    st.lists(st.text('ab ,;\t|"\n#é', max_size=5).map("<{}>".format), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_whatever_python_writes_is_read_back(tmp_path_factory, notes, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("y", "note"), *enumerate(notes)])
    path = tmp_path_factory.mktemp("written") / "data.csv"
    path.write_bytes(text.getvalue().encode())
    frame = load(path, "y note", factors={"note": sorted({*notes, "a", "b"})})
    assert values(frame) == {"note": notes, "y": list(range(len(notes)))}
