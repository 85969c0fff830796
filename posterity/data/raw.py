"""Columns as a source gave them, before any is judged to be a number or a factor."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from posterity.errors import InputError, PosterityError, listed, suggestion

Wanted = frozenset[str] | None
"""The names of the columns to read, or None for all of them."""
Place = Callable[[int], str]
"""Words where the row at a position is, for a message."""


class TransientSourceError(PosterityError):
    """The source could not be reached, and a later attempt may succeed."""


class MissingColumnError(InputError):
    """The data lack `column`."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


def row_number(position: int) -> str:
    """Word a position, which counts from 0, as a row of the data."""
    return f"row {position + 1}"


@dataclass(frozen=True)
class Raw:
    """The wanted columns that a source has.

    A dictionary column is a factor, and an ordered one has declared levels.
    """

    columns: dict[str, pa.Array]
    length: int
    names: tuple[str, ...]
    """Every column of the source, wanted or not."""
    place: Place = row_number
    decimal: str = "."
    """The decimal mark that is usual for this kind of source."""
    header_advice: str = ""
    """What to check if the names are not the expected ones."""
    lacking: Mapping[str, str] = field(default_factory=dict)
    """For each column that only some of the files have, a file without it."""

    def require(self, names: Iterable[str], holder: str = "the data") -> None:
        """Refuse the first of `names` that is not a column."""
        known = set(self.names)
        for name in sorted(names):
            if file := self.lacking.get(name):
                raise MissingColumnError(f"There is no column `{name}` in {file}.", name)
            if tidy(name) not in known:
                hint = f"{suggestion(name, self.names)} {self.header_advice}".strip()
                raise MissingColumnError(f"There is no column `{name}` in {holder}. {hint}", name)


def tidy(text: str) -> str:
    """Remove the padding of a name, and spell its accents in one way."""
    return unicodedata.normalize("NFC", text).strip()


def assemble(
    header: Sequence[object], wanted: Wanted, read: Callable[[list[int]], pa.Table]
) -> Raw:
    """Check a source's column names, and `read` the wanted columns by their positions."""
    names = [tidy(str(name)) for name in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"Duplicate column names: {listed(repeated)}. Give each its own name.")
    spelling = {name: name for name in names} if wanted is None else {tidy(w): w for w in wanted}
    positions = [i for i, name in enumerate(names) if name and name in spelling]
    # Without any column, a reader could not count the rows.
    table = read(positions or [0]) if names else pa.table({})
    columns = {spelling[names[i]]: _plain(table.column(k)) for k, i in enumerate(positions)}
    return Raw(columns, table.num_rows, tuple(filter(None, names)))


def is_text(values: pa.Array) -> bool:
    """Whether a raw column holds text."""
    return bool(pa.types.is_large_string(values.type))


def _plain(column: pa.ChunkedArray) -> pa.Array:
    """Return one array, with one type for all text and one for all fractional numbers."""
    kind, text = column.type, pa.large_string()
    if isinstance(kind, pa.BaseExtensionType):  # Such as a UUID.
        return pa.array([None if v is None else str(v) for v in column.to_pylist()], text)
    is_decimal = pa.types.is_decimal(kind)
    if kind in (pa.string(), pa.string_view(), pa.null()) or (is_decimal and not kind.scale):
        column = column.cast(text)
    elif is_decimal or kind in (pa.float16(), pa.float32()):
        # By way of text, so that a single-precision 0.1 is 0.1, and matches that level or code.
        column = column.cast(text).cast(pa.float64())
    return column.combine_chunks()
