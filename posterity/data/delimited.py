"""Reading CSV and TSV files as text, cell for cell. Nothing is typed here."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import IO

import duckdb
import pyarrow as pa

from posterity.data.margins import find_header, refuse_totals
from posterity.data.raw import Raw, Wanted, assemble, row_number
from posterity.errors import InputError
from posterity.spec.source import DataSpec

# In order of preference: a comma is often a decimal mark in a file that has another of them.
_DELIMITERS = "\t;|,"
_SAMPLED_LINES = 200
_CHUNK_CHARACTERS = 65_536
_TAIL_BYTES = 100_000
_BLANK = ' \t"\n\x1a'
_QUOTE_ADVICE = 'Close the quote, and write a quote inside a quoted cell as two ("").'


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    names: list[str]
    header_line: int
    """The line on which the header ends, from 1."""


def read_delimited(file: IO[bytes], data: DataSpec, wanted: Wanted) -> Raw:
    """Read the wanted columns. Blank rows are left out, and a row of another width is refused."""
    try:
        with io.TextIOWrapper(file, data.encoding or "utf-8") as text:
            layout, body = _split(text, data)
    except UnicodeError:
        raise InputError(
            f"It is not {data.encoding or 'UTF-8'} text. Set `encoding` in [data], such as "
            'encoding = "cp1252" or "utf-16".'
        ) from None
    raw = assemble(layout.names, wanted, lambda positions: _read_body(body, layout, positions))
    content = body.getvalue()
    refuse_totals(_last_row(content, layout), lambda word: content.count(word.encode()), data.query)
    return replace(
        raw,
        place=lambda position: _place(content, layout, position),
        decimal="," if layout.delimiter == ";" else ".",
        header_advice=f"(The names were read from line {layout.header_line}. If that is wrong, "
        "set `header_row` or `delimiter` in [data].)",
    )


def _split(text: IO[str], data: DataSpec) -> tuple[_Layout, io.BytesIO]:
    """Return the layout, and all that is below the header as UTF-8."""
    head = [text.readline().removeprefix("\ufeff")]
    head += islice(text, (data.header_row or 0) + _SAMPLED_LINES)
    if "\0" in head[0]:
        raise UnicodeError  # As UTF-16 without a byte-order mark is, though it decodes.
    layout = _layout(head, data)
    body = io.BytesIO()
    body.writelines(line.encode() for line in head[layout.header_line :])
    while chunk := text.read(_CHUNK_CHARACTERS):
        body.write(chunk.encode())
    body.seek(0)
    return layout, body


def _records(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each record that is not blank with its last line, until one cannot be read."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    with suppress(csv.Error):
        yield from ((reader.line_num, row) for row in reader if "".join(row).strip())


def _layout(head: list[str], data: DataSpec) -> _Layout:
    skip = (data.header_row or 1) - 1
    samples = {mark: list(_records(head[skip:], mark)) for mark in data.delimiter or _DELIMITERS}
    fits = {delimiter: _fit([row for _, row in sample]) for delimiter, sample in samples.items()}
    delimiter = max(fits, key=fits.__getitem__) if any(fits.values()) else data.delimiter or ","
    sample = samples[delimiter]
    if not sample:
        raise InputError("It ends before `header_row`." if skip else "It is empty.")
    line, names = sample[0 if data.header_row else find_header([row for _, row in sample])]
    return _Layout(delimiter, names, skip + line)


def _fit(rows: list[list[str]]) -> int:
    """Count the rows that a delimiter splits into the same number of cells."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    agreeing = max(widths.values(), default=0)
    return agreeing if agreeing > len(rows) / 10 else 0


def _last_row(body: bytes, layout: _Layout) -> list[str]:
    _, _, whole_lines = body[-_TAIL_BYTES:].partition(b"\n")
    line = whole_lines.rstrip((_BLANK + layout.delimiter).encode()).rpartition(b"\n")[2]
    return next((row for _, row in _records([line.decode()], layout.delimiter)), [])


@cache
def _database() -> duckdb.DuckDBPyConnection:
    """Return one empty database for all files: starting it takes longer than a small file does."""
    return duckdb.connect(config={"temp_directory": ""})


def _read_body(body: io.BytesIO, layout: _Layout, positions: list[int]) -> pa.Table:
    cells = [f"c{i}" for i in range(len(layout.names))]
    with _database().cursor() as connection:
        rows = connection.read_csv(
            body,
            auto_detect=False,
            header=False,
            columns=dict.fromkeys(cells, "VARCHAR"),
            sep=layout.delimiter,
            quotechar='"',
            escapechar='"',
            # Were an empty cell null, DuckDB would overlook surplus ones at the end of a row.
            na_values=["\0"],
            store_rejects=True,
        )
        filled = ", ".join(f"nullif(trim({cell}), '')" for cell in cells)
        kept = rows.filter(f"coalesce({filled}) is not null")
        try:
            table = kept.project(", ".join(cells[i] for i in positions)).to_arrow_table()
        except duckdb.InvalidInputException:
            raise InputError(f"It cannot be split into rows. {_QUOTE_ADVICE}") from None
        rejected = connection.execute(
            "select line_byte_position, csv_line, error_type from reject_errors "
            "where trim(csv_line, ?) <> '' order by all limit 1",
            [_BLANK + layout.delimiter],
        ).fetchall()
    if rejected:
        raise InputError(_ragged(body.getvalue(), layout, *rejected[0]))
    return table


def _ragged(body: bytes, layout: _Layout, byte: int, text: str, kind: str) -> str:
    """Word a rejected line without quoting it, since it may hold columns that are not used."""
    skipped = len(text) - len(text.lstrip("\n"))
    line = layout.header_line + body.count(b"\n", 0, byte - 1) + skipped + 1
    if kind not in ("MISSING COLUMNS", "TOO MANY COLUMNS"):
        return f"A quote on line {line} is not closed where its cell ends. {_QUOTE_ADVICE}"
    return (
        f"The row on line {line} has too {'few' if kind == 'MISSING COLUMNS' else 'many'} cells: "
        f"the header on line {layout.header_line} has {len(layout.names)}. Correct that row, or "
        "set `header_row` or `delimiter` in [data] if the header was misread."
    )


def _place(body: bytes, layout: _Layout, position: int) -> str:
    records = _records(map(bytes.decode, io.BytesIO(body)), layout.delimiter)
    line = next((line for line, _ in islice(records, position, None)), None)
    return row_number(position) + (f", line {layout.header_line + line}" if line else "")
