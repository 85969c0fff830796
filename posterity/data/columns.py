"""Turning a raw column into what a model needs: finite numbers, or a factor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from posterity.arrays import Floats
from posterity.data.cells import Notation, numbers_in, without_missing
from posterity.data.judging import as_numbers, dates_refusal, quoted
from posterity.data.levels import declared_factor, undeclared_factor
from posterity.data.raw import Place, Raw, is_text, tidy
from posterity.errors import InputError
from posterity.spec.factors import FactorSpec

# Doubles hold every whole number below this.
_EXACT = 2.0**53


@dataclass(frozen=True)
class Column:
    """A raw column whose missing values are null, with the levels that its source declares."""

    name: str
    values: pa.Array
    notation: Notation
    place: Place
    is_factor: bool = False
    levels: tuple[str, ...] | None = None

    def refusal(self, what: str, faulty: pa.Array, fix: str) -> InputError:
        """Word a refusal that counts the faulty rows and quotes the first."""
        return InputError(f"`{self.name}` {what} {quoted(self.values, faulty, self.place)}. {fix}")


def cleaned(raw: Raw, name: str, notation: Notation, declared: Sequence[str] = ()) -> Column:
    """Unpad a column's cells, and blank the missing ones. `declared` are the user's levels."""
    values = raw.columns[name]
    if not pa.types.is_dictionary(values.type):
        return Column(name, without_missing(values, notation, declared), notation, raw.place)
    own = values.dictionary.to_pylist() if values.type.ordered else []
    texts = without_missing(values.dictionary, notation, [*declared, *own])
    levels = tuple(dict.fromkeys(map(tidy, texts.drop_null().to_pylist()))) if own else None
    return Column(name, texts.take(values.indices), notation, raw.place, True, levels)


def typed(column: Column, factor: FactorSpec | None, is_label: bool) -> Floats | pd.Categorical:
    """Return a factor if the column is declared as one or only labels rows, or holds words."""
    name, values, kind = column.name, column.values, column.values.type
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        raise InputError(f"`{name}` holds neither numbers nor text. Unpack it in `data.query`.")
    if levels := (factor.levels if factor else None) or column.levels:
        return declared_factor(name, values, levels, column.notation, column.place)
    if not (factor or is_label or column.is_factor or pa.types.is_boolean(kind)):
        numbers = _numbers(column)
        if numbers is not None:
            return _finite(column, numbers)
    elif pa.types.is_floating(kind) and pc.any(big := pc.greater(pc.abs(values), _EXACT)).as_py():
        raise column.refusal(
            "has a label too large for a floating-point number to keep exact",
            big,
            "Store the column as text or as integers.",
        )
    return undeclared_factor(name, values, column.notation)


def only_numbers(column: Column) -> Floats:
    """Return a column that has to be numeric."""
    values = column.values
    if _is_numeric(values):
        return _finite(column, values.cast(pa.float64(), safe=False))
    if pa.types.is_nested(values.type):
        raise InputError(f"`{column.name}` should hold numbers.")
    texts = values.cast(pa.large_string())
    numbers = numbers_in(texts, column.notation)
    if numbers.null_count > texts.null_count:
        strays = pc.and_(texts.is_valid(), numbers.is_null())
        raise column.refusal("should hold numbers, but does not", strays, "Correct those rows.")
    return _finite(column, numbers)


def as_counts(column: Column) -> Floats:
    """Return a column of counts of observations."""
    counts = only_numbers(column)
    valid = (counts >= 0) & (counts == np.floor(counts))
    if not valid.all():
        raise column.refusal(
            "counts observations, but is missing, negative or fractional",
            pa.array(~valid),
            "Give each row a whole number, or drop those rows in `data.query`.",
        )
    if counts.sum() >= _EXACT:
        raise InputError(f"`{column.name}` counts more observations than can be added exactly.")
    return counts


def _is_numeric(values: pa.Array) -> bool:
    return bool(pa.types.is_integer(values.type) or pa.types.is_floating(values.type))


def _numbers(column: Column) -> pa.Array | None:
    if _is_numeric(column.values):
        return column.values.cast(pa.float64(), safe=False)
    if is_text(column.values):
        return as_numbers(column.name, column.values, column.notation, column.place)
    if pa.types.is_temporal(column.values.type):
        raise InputError(dates_refusal(column.name))
    return None


def _finite(column: Column, numbers: pa.Array) -> Floats:
    result: Floats = numbers.to_numpy(zero_copy_only=False) + 0.0  # Also makes -0.0 into 0.0.
    if (infinite := np.isinf(result)).any():
        raise column.refusal(
            "is infinite", pa.array(infinite), "Correct those rows, or drop them in `data.query`."
        )
    huge = np.abs(result) >= _EXACT
    if huge.any() and len(np.unique(result[huge])) < len(column.values.filter(huge).unique()):
        raise column.refusal(
            "has numbers too long to tell apart",
            pa.array(huge),
            f"If they are labels, declare [factors.{column.name}].",
        )
    return result
