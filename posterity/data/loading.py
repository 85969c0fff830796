"""From a source, or from a table in memory, to the typed table that models use."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from posterity.arrays import Floats
from posterity.data.cells import Notation
from posterity.data.columns import as_counts, cleaned, only_numbers, typed
from posterity.data.frames import from_arrow, from_pandas
from posterity.data.levels import extended_factor
from posterity.data.raw import Raw, Wanted
from posterity.data.table import Needs, Table
from posterity.errors import InputError, located
from posterity.spec.factors import FactorSpec
from posterity.spec.reading import validated
from posterity.spec.source import DataSpec

Factors = Mapping[str, FactorSpec]


def load_table(data: DataSpec, factors: Factors, needs: Needs, base: Path) -> Table:
    """Read the needed columns from a source, whose paths are relative to `base`."""
    return _table(_read(data, base, _wanted(data, needs)), data, factors, needs)


def as_table(given: Any, factors: Factors, needs: Needs, **options: Any) -> Table:
    """Take the needed columns from a DataFrame, an Arrow table or a path.

    `options` are the keys of `[data]`, other than `source`.
    """
    data = validated(DataSpec, {**options, "source": given if _is_source(given) else "the table"})
    return _table(_raw(given, data, _wanted(data, needs)), data, factors, needs)


def conform(new_rows: Any, like: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """Type `columns` of new rows as they are in `like`. Unseen labels become further levels."""
    names = sorted(set(columns))
    data = validated(DataSpec, {"source": new_rows if _is_source(new_rows) else "the table"})
    raw = _raw(new_rows, data, frozenset(names))
    raw.require(names, holder="the new rows")
    result: dict[str, Floats | pd.Categorical] = {}
    for name in names:
        kind = like[name].dtype
        if isinstance(kind, pd.CategoricalDtype):
            column = cleaned(raw, name, _notation(raw, data), list(kind.categories))
            result[name] = extended_factor(column.values, kind, column.notation)
        else:
            result[name] = only_numbers(cleaned(raw, name, _notation(raw, data)))
        if (absent := np.flatnonzero(pd.isna(result[name]))).size:
            raise InputError(
                f"`{name}` is missing in {absent.size:,} of the new rows "
                f"(first: {raw.place(absent[0])}). Fill in or drop those rows."
            )
    return _frame(result, raw.length)


def survey(
    data: DataSpec, base: Path, is_label: Callable[[str], bool]
) -> tuple[pd.DataFrame, list[str]]:
    """Return every column that a model could use as it is, and the names of the others."""
    raw = _read(data, base, None)
    columns, unclear = {}, []
    for name in raw.columns:
        try:
            columns[name] = typed(cleaned(raw, name, _notation(raw, data)), None, is_label(name))
        except InputError:
            unclear.append(name)
    return _frame(columns, raw.length), unclear


def _is_source(given: object) -> bool:
    return isinstance(given, str | PathLike | list | tuple)


def _used(data: DataSpec, needs: Needs) -> frozenset[str]:
    return needs.columns | ({data.counts} if data.counts else set())


def _wanted(data: DataSpec, needs: Needs) -> Wanted:
    return None if data.query else _used(data, needs)


def _read(data: DataSpec, base: Path, wanted: Wanted) -> Raw:
    # Imported here, as is the query, so that a DataFrame needs neither DuckDB nor fsspec.
    from posterity.data.sources import read_source

    return read_source(data, base, wanted)


def _raw(given: Any, data: DataSpec, wanted: Wanted) -> Raw:
    if _is_source(given):
        return _read(data, Path(), wanted)
    if isinstance(given, pd.DataFrame):
        raw = from_pandas(given, wanted)
    elif hasattr(given, "__arrow_c_stream__") and not isinstance(given, pd.Series):
        raw = from_arrow(pa.table(given), wanted)
    else:
        raise InputError(
            f"The data should be a DataFrame, an Arrow table or a path, not {type(given).__name__}."
        )
    if raw.names and not raw.length:
        raise InputError("The table has no rows.")
    return raw


def _notation(raw: Raw, data: DataSpec) -> Notation:
    return Notation(data.missing, data.decimal or raw.decimal, stated=data.decimal is not None)


def _table(raw: Raw, data: DataSpec, factors: Factors, needs: Needs) -> Table:
    notation, used = _notation(raw, data), _used(data, needs)
    levels = {name: factor.levels or () for name, factor in factors.items()}
    if data.query:
        from posterity.data.query import run_query

        source = [cleaned(raw, name, notation, levels.get(name, ())) for name in raw.columns]
        raw = run_query(data.query, raw, source, needs.labels | set(factors), used)
        # What the query computes is no code for missing, even if it equals one.
        notation = replace(notation, missing=())
    holder = "the query's result" if data.query else "the data"
    for name in factors:
        with located(f"factors.{name}"):
            raw.require([name], holder)
    with located("data.counts"):
        raw.require(used - needs.columns, holder)
    raw.require(used, holder)
    columns: dict[str, Floats | pd.Categorical] = {}
    for name in sorted(used):
        column = cleaned(raw, name, notation, levels.get(name, ()))
        if name == data.counts:
            columns[name] = as_counts(column)
        else:
            columns[name] = typed(column, factors.get(name), name in needs.labels)
    return Table(_frame(columns, raw.length), data.counts)


def _frame(columns: Mapping[str, Floats | pd.Categorical], length: int) -> pd.DataFrame:
    return pd.DataFrame(columns, index=pd.RangeIndex(1, length + 1), copy=False)
