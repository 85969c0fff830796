import datetime

import pytest
from openpyxl import Workbook

from posterity.errors import InputError
from tests.support.tables import load, values

ROWS = [["id", "y", "ok"], ["007", 1.5, True], [7, "2", False], [8, None, True]]
EXPECTED = {"id": ["007", "7", "8"], "ok": ["TRUE", "FALSE", "TRUE"], "y": [1.5, 2, None]}


@pytest.fixture
def save(tmp_path):
    def save(**sheets):
        book = Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


def test_titles_margins_blank_rows_and_notes_are_passed_over(save):
    rows = [[], [None, "Study 3"], *([None, *row] for row in [*ROWS[:2], [], *ROWS[2:]])]
    assert values(load(save(notes=[["Read me"]], data=rows), "y ok", "id")) == EXPECTED


def test_several_tables_need_sheet(save):
    path = save(pilot=ROWS[:2], main=ROWS)
    with pytest.raises(InputError, match=r"`pilot`, `main`\. Set `sheet`"):
        load(path, "y")
    with pytest.raises(InputError, match="Did you mean `main`"):
        load(path, "y", sheet="Main")
    assert values(load(path, "y ok", "id", sheet="main")) == EXPECTED


def test_two_rows_of_names_need_header_row(save):
    path = save(data=[["Who", "What"], *ROWS])
    with pytest.raises(InputError, match="header_row"):
        load(path, "y")
    assert values(load(path, "y ok", "id", header_row=2)) == EXPECTED


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS, [9, "12o"]], "row 5 of the sheet, value `12o`"),
        ([*ROWS, [9, datetime.date(2024, 3, 1)]], "row 5 of the sheet, value `2024-03-01"),
        ([*ROWS, ["Total", 3.5]], "`Total`"),
        (ROWS[:1], "no rows"),
        ([], "empty"),
    ],
)
def test_a_faulty_sheet_is_refused(save, rows, message):
    with pytest.raises(InputError, match=message):
        load(save(data=rows), "y")
