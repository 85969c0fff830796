"""Running `data.query` over the source's columns, confined and repeatably."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from posterity.data.cells import all_match, any_match, blanked, cast_all, numbers_in
from posterity.data.columns import Column
from posterity.data.confined import select_confined
from posterity.data.frames import factor_array, table_of
from posterity.data.judging import ZERO_PADDED, as_numbers, sql_name
from posterity.data.levels import refuse_near_duplicates
from posterity.data.raw import Raw, assemble, is_text, row_number
from posterity.data.statement import Statement, parse_select
from posterity.errors import InputError, listed, located

_DATE_TYPES = (pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC"))


def run_query(
    query: str,
    source: Raw,
    columns: Sequence[Column],
    labels: Collection[str],
    wanted: frozenset[str],
) -> Raw:
    """Return the wanted columns of the result.

    `columns` are those of `source`, cleaned, and `labels` names the factors and the groups.
    """
    with located("data.query"):
        statement = parse_select(query)
        used = statement.mentioned | {name.lower() for name in wanted}
        source.require(name for name in source.lacking if name.lower() in used)
        _refuse_case_twins(columns, used)
        result = select_confined(query, *_source(columns, labels, statement))
        if not result.num_rows:
            raise InputError("It returns no rows.")
        raw = _from_result(result, wanted)
    return replace(raw, place=lambda position: f"{row_number(position)} of the query's result")


def _refuse_case_twins(columns: Sequence[Column], used: frozenset[str]) -> None:
    uses = Counter(column.name.lower() for column in columns)
    if twins := [c.name for c in columns if uses[c.name.lower()] > 1 and c.name.lower() in used]:
        raise InputError(f"SQL ignores case, so it cannot tell {listed(twins)} apart. Rename one.")


def _source(
    columns: Sequence[Column], labels: Collection[str], statement: Statement
) -> tuple[pa.Table, str]:
    """Return the values, and SQL that names them. Declared levels travel as an enum."""
    arrays, selected = {}, []
    for i, column in enumerate(columns):
        arrays[f"c{i}"] = _sql_values(column, column.name in labels, statement)
        levels = ", ".join(str(duckdb.ConstantExpression(level)) for level in column.levels or ())
        cast = f"::enum({levels})" if levels else ""
        selected.append(f"c{i}{cast} as {sql_name(column.name)}")
    return pa.table(arrays), ", ".join(selected)


def _sql_values(column: Column, is_label: bool, statement: Statement) -> pa.Array:
    """Type a column of text by what all its cells hold. Only one that the query names is judged."""
    texts = column.values
    if column.is_factor or not is_text(texts):
        return texts
    if texts.null_count == len(texts):
        return pa.nulls(len(texts))  # Compares with numbers and with text alike.
    name = column.name.lower()
    conversions = (convert(column) for convert in (_numbers, _booleans, _dates))
    values = next((converted for converted in conversions if converted is not None), None)
    if values is not None and not _loses_spelling(
        texts, values, is_label, name in statement.as_text
    ):
        return values
    if name in statement.mentioned - statement.as_text and not is_label:
        _refuse_doubtful_text(column)
    return texts


def _loses_spelling(texts: pa.Array, values: pa.Array, is_label: bool, as_text: bool) -> bool:
    """Whether typing would merge labels, such as 007 and 7, or drop zeros that are asked for."""
    is_padded = pa.types.is_integer(values.type) and any_match(texts, ZERO_PADDED)
    if is_padded and (is_label or as_text):
        return True
    return (is_padded or is_label) and len(values.unique()) < len(texts.unique())


def _numbers(column: Column) -> pa.Array | None:
    texts = column.values
    numbers = numbers_in(texts, column.notation)
    if numbers.null_count > texts.null_count:
        return None
    is_whole = pc.all(pc.equal(numbers, pc.floor(numbers))).as_py()
    if is_whole and all_match(texts, r"^-?\d+$"):
        return cast_all(texts, pa.int64())
    return blanked(numbers, pc.is_nan(numbers))


def _booleans(column: Column) -> pa.Array | None:
    if all_match(column.values.unique(), "(?i)^(true|false)$"):
        return column.values.cast(pa.bool_())
    return None


def _dates(column: Column) -> pa.Array | None:
    casts = (cast_all(column.values, kind) for kind in _DATE_TYPES)
    return next((dates for dates in casts if dates is not None), None)


def _refuse_doubtful_text(column: Column) -> None:
    """As text, "9" sorts after "10", and `control` is not `Control`, without any error."""
    try:
        as_numbers(column.name, column.values, column.notation, column.place)
        refuse_near_duplicates(column.name, column.values.unique().drop_null().to_pylist())
    except InputError as error:
        cast = f"{sql_name(column.name)}::varchar"
        raise InputError(f"{error} To use it as text, write `{cast}`.") from None


def _from_result(result: pa.Table, wanted: frozenset[str]) -> Raw:
    uses = Counter(result.column_names)
    if repeated := [name for name, count in uses.items() if count > 1]:
        raise InputError(
            f"It returns {listed(repeated)} twice. To change a column, write "
            f"`select * replace (... as {repeated[0]})`."
        )
    return assemble(
        result.column_names,
        wanted,
        lambda positions: table_of([_with_declared_levels(result.column(i)) for i in positions]),
    )


def _with_declared_levels(column: pa.ChunkedArray) -> pa.Array:
    values = column.combine_chunks()
    if not pa.types.is_dictionary(values.type):
        return values
    codes = values.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    return factor_array(codes, values.dictionary.to_pylist(), declared=True)
