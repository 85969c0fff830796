"""Raw columns from tables that are already typed: DataFrames, Arrow and Parquet."""

from collections.abc import Sequence
from datetime import date, datetime, time
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from posterity.data.raw import Raw, Wanted, assemble
from posterity.errors import InputError
from posterity.spec.base import label


def from_pandas(frame: pd.DataFrame, wanted: Wanted) -> Raw:
    """Take columns from a DataFrame. Its index is not a column."""
    return assemble(
        list(frame.columns),
        wanted,
        lambda positions: table_of([_from_series(frame.iloc[:, i]) for i in positions]),
    )


def from_arrow(table: pa.Table, wanted: Wanted) -> Raw:
    """Take columns from an Arrow table."""
    return assemble(table.column_names, wanted, lambda kept: _with_factors(table.select(kept)))


def read_parquet(file: IO[bytes], wanted: Wanted) -> Raw:
    """Read columns from a Parquet file."""
    import pyarrow.parquet

    try:
        parquet = pyarrow.parquet.ParquetFile(file)
        names = parquet.schema_arrow.names
        return assemble(
            names, wanted, lambda kept: _with_factors(parquet.read([names[i] for i in kept]))
        )
    except pa.ArrowException:
        raise InputError("This is not a Parquet file, or it is damaged.") from None


def table_of(columns: Sequence[pa.Array]) -> pa.Table:
    """Return a table whose columns are known only by their positions."""
    return pa.table(list(columns), names=[""] * len(columns))


def from_values(values: Any) -> pa.Array:
    """Return Python values as an array of their one type, or as text if they have several."""
    kinds = {type(value) for value in values} - {type(None)}
    if kinds == {date, datetime}:
        return pa.array([_as_datetime(value) for value in values])
    if kinds <= {int, float} or kinds in ({bool}, {date}, {datetime}, {bytes}, {list}, {dict}):
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError):
            pass  # Such as integers beyond 64 bits, which text keeps exact.
    return pa.array([None if v is None else label(v) for v in values], pa.large_string())


def factor_array(codes: Any, levels: Sequence[str], declared: bool) -> pa.Array:
    """Return a raw factor from the positions of its levels, where -1 is missing."""
    indexes = pa.array(codes, pa.int32(), mask=np.asarray(codes) < 0)
    dictionary = pa.array(levels, pa.large_string())
    return pa.DictionaryArray.from_arrays(indexes, dictionary, ordered=declared)


def _as_datetime(value: date | None) -> date | None:
    return datetime.combine(value, time()) if type(value) is date else value


def _from_series(series: pd.Series) -> pa.Array:
    values = series.array
    if isinstance(values, pd.Categorical):
        return _factor(values.codes, values.categories.tolist(), bool(values.ordered))
    # Arrow has no plain type for objects, periods, intervals, complex or sparse numbers.
    is_exotic = series.dtype.kind in "Oc" or isinstance(series.dtype, pd.SparseDtype)
    if is_exotic and not isinstance(series.dtype, pd.StringDtype | pd.ArrowDtype):
        return from_values(series.astype(object).where(series.notna(), None).tolist())
    return _from_dictionary(table_of([pa.array(series)]).column(0), is_factor=False)


def _factor(codes: Any, categories: list[Any], ordered: bool) -> pa.Array:
    """Categories that are merely sorted, as pandas leaves them, declare no order."""
    deliberate = len(set(map(type, categories))) > 1 or categories != sorted(categories)
    return factor_array(codes, [label(c) for c in categories], ordered or deliberate)


def _with_factors(table: pa.Table) -> pa.Table:
    has_factors = bool({b"pandas", b"r"} & set(table.schema.metadata or ()))
    return table_of([_from_dictionary(column, has_factors) for column in table.columns])


def _from_dictionary(column: pa.ChunkedArray, is_factor: bool) -> pa.Array:
    """Keep a dictionary that is ordered or a factor. In others, the order is an accident."""
    if not pa.types.is_dictionary(column.type):
        return column
    values = column.combine_chunks()
    if not (is_factor or values.type.ordered):
        return values.dictionary.cast(pa.large_string()).take(values.indices)
    codes = values.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    return _factor(codes, values.dictionary.to_pylist(), values.type.ordered)
