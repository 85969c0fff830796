"""Reading a sheet of an Excel or OpenDocument workbook."""

from dataclasses import replace
from functools import cache, partial
from typing import IO, Any

from posterity.data.frames import from_values, table_of
from posterity.data.margins import find_header, refuse_totals
from posterity.data.raw import Raw, Wanted, assemble
from posterity.errors import InputError, listed, suggestion
from posterity.extras import needs_extra
from posterity.spec.base import label
from posterity.spec.source import DataSpec

_SAMPLED_ROWS = 200
_EXACT_BELOW = 1e15


def read_workbook(file: IO[bytes], data: DataSpec, wanted: Wanted) -> Raw:
    """Read the wanted columns, leaving out blank rows."""
    rows = _sheet_rows(file, data.sheet)
    numbers = [n for n, row in enumerate(rows, 1) if any(str(cell).strip() for cell in row)]
    numbers = [n for n in numbers if n >= (data.header_row or 1)]
    if not numbers:
        raise InputError("It ends before `header_row`." if data.header_row else "It is empty.")
    margin = min(_first_filled(rows[n - 1]) for n in numbers)
    sample = [[label(cell) for cell in rows[n - 1][margin:]] for n in numbers[:_SAMPLED_ROWS]]
    header = 0 if data.header_row else find_header(sample)
    body = [rows[n - 1][margin:] for n in numbers[header + 1 :]]
    last_row = [label(cell) for cell in body[-1]] if body else []
    refuse_totals(last_row, lambda word: sum(word in row for row in body), data.query)
    raw = assemble(sample[header], wanted, lambda kept: table_of([_column(body, i) for i in kept]))
    return replace(
        raw,
        place=lambda position: f"row {numbers[header + 1 + position]} of the sheet",
        header_advice=f"(The names were read from row {numbers[header]}. If that is wrong, "
        "set `header_row` in [data].)",
    )


def _sheet_rows(file: IO[bytes], sheet: str | None) -> list[list[Any]]:
    with needs_extra("excel", "Reading a workbook"):
        from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(file) as book:
            names = book.sheet_names
            load = cache(partial(book.get_sheet_by_name, load_merged_cells=False))
            if sheet is None:
                sheet = _only_table({name: load(name).width for name in names})
            if sheet not in names:
                raise InputError(f"It has no sheet `{sheet}`. {suggestion(sheet, names)}")
            return load(sheet).to_python(skip_empty_area=False)
    except CalamineError:
        raise InputError("This is not a workbook, or it is damaged or encrypted.") from None


def _only_table(widths: dict[str, int]) -> str:
    """Choose the one sheet with data. Beside a wider one, a single column holds notes."""
    least = min(2, max(widths.values()))
    tables = [name for name, width in widths.items() if width >= least]
    if least and len(tables) > 1:
        raise InputError(f"It has the sheets {listed(tables)}. Set `sheet` in [data].")
    return tables[0]


def _first_filled(row: list[Any]) -> int:
    return next(i for i, cell in enumerate(row) if str(cell).strip())


def _column(rows: list[list[Any]], position: int) -> Any:
    return from_values([_value(row[position]) for row in rows])


def _value(cell: Any) -> Any:
    """A workbook has only doubles. Whole ones become integers, as they would from a text file."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_BELOW:
        return int(cell)
    return None if cell == "" else cell
