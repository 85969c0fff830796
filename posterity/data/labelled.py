"""Reading SPSS and Stata files, whose value labels become levels."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, Literal

import pandas as pd
import pyarrow as pa

from posterity.data.frames import factor_array, from_values, table_of
from posterity.data.raw import Raw, Wanted, assemble
from posterity.errors import InputError
from posterity.extras import needs_extra
from posterity.spec.base import label
from posterity.spec.source import DataSpec


def read_labelled(
    file: IO[bytes], kind: Literal["SPSS", "Stata"], data: DataSpec, wanted: Wanted
) -> Raw:
    """Read the wanted columns. The file's own missing codes are missing, and so are `data`'s."""
    with needs_extra("spss", f"Reading {kind} files"):
        import pyreadstat

    def read(**options: Any) -> Any:
        reader: Callable[..., Any] = pyreadstat.read_sav if kind == "SPSS" else pyreadstat.read_dta
        file.seek(0)
        try:
            return reader(file, encoding=data.encoding, output_format="dict", **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
            raise InputError(
                f"It is not in {kind} format, or it is damaged, or it needs `encoding` in [data]."
            ) from None

    _, about = read(metadataonly=True, user_missing=True)

    def columns(positions: list[int]) -> pa.Table:
        names = [about.column_names[i] for i in positions]
        values, _ = read(usecols=names)
        return table_of([column(name, values[name]) for name in names])

    def column(name: str, values: Sequence[Any]) -> pa.Array:
        array = _column(values, _labels(about, name), data.missing)
        is_single = about.readstat_variable_types[name] == "float" and array.type == pa.float64()
        return array.cast(pa.float32()) if is_single else array

    return assemble(about.column_names, wanted, columns)


def _labels(about: Any, name: str) -> dict[Any, str]:
    """Return a column's value labels, without those of its missing codes."""
    ranges = about.missing_ranges.get(name, ())
    is_text = about.readstat_variable_types[name] == "string"
    return {
        code: text
        for code, text in about.variable_value_labels.get(name, {}).items()
        # Stata's missing codes, .a to .z, come as letters.
        if isinstance(code, str) == is_text and not any(r["lo"] <= code <= r["hi"] for r in ranges)
    }


def _column(given: Sequence[Any], labels: Mapping[Any, str], missing: Sequence[str]) -> pa.Array:
    values = [None if pd.isna(value) or value == "" else value for value in given]
    if not labels:
        return from_values(values)
    absent = {c for c in {*values, *labels} if {label(c), labels.get(c)} & set(missing)}
    labels = {code: text for code, text in labels.items() if code not in absent}
    values = [None if value in absent else value for value in values]
    unlabelled = {value for value in values if value is not None} - set(labels)
    if not labels or _anchor_a_scale(sorted(labels), unlabelled):
        return from_values(values)
    if len(unlabelled) >= len(labels):
        # A few labels among numbers, such as 99 for "refused", are text in a numeric column.
        return from_values([labels.get(value, value) for value in values])
    codes = sorted({*labels, *unlabelled})
    position = {code: i for i, code in enumerate(codes)}
    return factor_array([position.get(v, -1) for v in values], _levels(codes, labels), True)


def _anchor_a_scale(labelled: Sequence[Any], unlabelled: set[Any]) -> bool:
    """Whether only the ends of a numeric scale have labels, and perhaps its middle."""
    if not unlabelled or isinstance(labelled[0], str):
        return False
    low, high = labelled[0], labelled[-1]
    return {*labelled} <= {low, (low + high) / 2, high} and all(low < c < high for c in unlabelled)


def _levels(codes: Sequence[Any], labels: Mapping[Any, str]) -> list[str]:
    """Name each code by its label, keeping apart the codes that share one."""
    texts = [labels.get(code) or label(code) for code in codes]
    uses = Counter(texts)
    return [t if uses[t] == 1 else f"{t} ({label(c)})" for c, t in zip(codes, texts, strict=True)]
