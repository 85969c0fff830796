"""Reading all that `data.source` names as one set of raw columns."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path, PurePath

import numpy as np
import pyarrow as pa

from posterity.data.files import find_files, read_file
from posterity.data.raw import Raw, Wanted
from posterity.errors import InputError, PosterityError
from posterity.spec.source import ENVIRONMENT_PREFIX, DataSpec, url_scheme

_FILE_COLUMN = "filename"


@dataclass(frozen=True)
class _Part:
    """One file or table. `name` is fit to show, and `path` tells one file from another."""

    name: str
    path: str
    raw: Raw


def read_source(data: DataSpec, base: Path, wanted: Wanted) -> Raw:
    """Read the wanted columns. A list or pattern of files also has the column `filename`."""
    parts = [part for source in data.sources for part in _parts(source, data, base, wanted)]
    if len({part.path for part in parts}) < len(parts):
        raise InputError("data.source names a file twice, which would count its rows twice.")
    if not any(part.raw.length for part in parts):
        raise InputError(f"{parts[0].name}: It has column names, but no rows.")
    return parts[0].raw if parts[0].name == data.source else _stacked(parts, wanted)


def _parts(source: str, data: DataSpec, base: Path, wanted: Wanted) -> Iterator[_Part]:
    secret = source.startswith(ENVIRONMENT_PREFIX)
    with _blaming(source, secret):
        address = _from_environment(source) if secret else source
        if url_scheme(address) not in (None, "s3"):
            from posterity.data.database import read_database

            yield _Part(source, address, read_database(address, data.table, base, wanted))
            return
        if data.table:
            raise InputError('`table` in [data] is for a database, such as "sqlite:///study.db".')
        files = find_files(address, base, secret)
    folder = os.path.commonpath([PurePath(file.path).parent for file in files])
    for file in files:
        is_named = len(files) == 1 and PurePath(file.path).name == PurePath(address).name
        name = source if is_named else PurePath(file.path).relative_to(folder).as_posix()
        with _blaming(name, secret):
            yield _Part(name, os.path.normpath(file.path), read_file(file, data, wanted))


def _from_environment(source: str) -> str:
    if address := os.environ.get(source.removeprefix(ENVIRONMENT_PREFIX), "").strip():
        return address
    raise InputError("This environment variable is not set. Set it to the URL of the data.")


@contextmanager
def _blaming(name: str, secret: bool) -> Iterator[None]:
    """Put `name` before a failure. Of a secret source, let no library's own words through."""
    try:
        yield
    except PosterityError as error:
        raise type(error)(f"{name}: {error}") from None
    except Exception as error:
        if not secret:
            raise
        raise PosterityError(f"{name}: It could not be read ({type(error).__name__}).") from None


def _stacked(parts: list[_Part], wanted: Wanted) -> Raw:
    """Join files by column name."""
    parts = [part for part in parts if part.raw.length]
    read = dict.fromkeys(name for part in parts for name in part.raw.columns)
    lacking = {name: p.name for p in parts[::-1] for name in read if name not in p.raw.columns}
    columns = {n: _joined([p.raw.columns[n] for p in parts]) for n in read if n not in lacking}
    names = dict.fromkeys(name for part in parts for name in part.raw.names)
    lengths = [part.raw.length for part in parts]
    if _FILE_COLUMN not in names and (wanted is None or _FILE_COLUMN in wanted):
        files = pa.array([part.name for part in parts], pa.large_string())
        columns[_FILE_COLUMN] = files.take(np.repeat(np.arange(len(parts)), lengths))
    starts = [0, *accumulate(lengths)]

    def place(position: int) -> str:
        i = bisect_right(starts, position) - 1
        return f"{parts[i].name}, {parts[i].raw.place(position - starts[i])}"

    return replace(
        parts[0].raw,
        columns=columns,
        length=starts[-1],
        names=tuple(names | {_FILE_COLUMN: None}),
        place=place,
        lacking=lacking,
    )


def _joined(pieces: list[pa.Array]) -> pa.Array:
    """Join a column's pieces: as text if their types differ, and undeclared if their levels do."""
    filled = [piece for piece in pieces if piece.null_count < len(piece)]
    kinds = {piece.type for piece in filled}
    if len(kinds) > 1 and any(map(pa.types.is_nested, kinds)):
        # Lists have no form as text. Whatever uses this column refuses it by its type.
        return pa.nulls(sum(map(len, pieces)), pa.list_(pa.null()))
    are_factors = kinds and all(map(pa.types.is_dictionary, kinds))
    if are_factors and (
        len(kinds) > 1 or any(p.dictionary != filled[0].dictionary for p in filled)
    ):
        return _as(pa.large_string(), pieces).dictionary_encode()
    return _as(kinds.pop() if len(kinds) == 1 else pa.large_string(), pieces)


def _as(kind: pa.DataType, pieces: list[pa.Array]) -> pa.Array:
    return pa.concat_arrays(
        [p.cast(kind) if p.null_count < len(p) else pa.nulls(len(p), kind) for p in pieces]
    )
