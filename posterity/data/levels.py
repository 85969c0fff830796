"""Making a factor of a column: its levels, their spelling and their order."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from posterity.data.cells import Notation, blanked, number_in, numbers_in, with_decimal_point
from posterity.data.judging import quoted, sql_name
from posterity.data.raw import Place, is_text, tidy
from posterity.errors import InputError, listed, suggestion
from posterity.spec.base import label

_BOOLEAN_LEVELS = ("FALSE", "TRUE")


def undeclared_factor(name: str, values: pa.Array, notation: Notation) -> pd.Categorical:
    """Return a factor whose levels are sorted: numbers by value, and text by code point."""
    encoded, spellings = _spellings(values, notation)
    if spellings and {spelling.upper() for spelling in spellings} <= set(_BOOLEAN_LEVELS):
        return _factor(encoded, [s.upper() for s in spellings], _BOOLEAN_LEVELS, declared=True)
    if all(number_in(spelling) is not None for spelling in spellings):
        levels = sorted(set(spellings), key=lambda level: (Decimal(level), level))
    else:
        levels = sorted(set(spellings))
        refuse_near_duplicates(name, levels)
    return _factor(encoded, spellings, levels, declared=False)


def declared_factor(
    name: str, values: pa.Array, levels: Sequence[str], notation: Notation, place: Place
) -> pd.Categorical:
    """Return a factor with exactly these levels, refusing any other value."""
    encoded, matched = _matched(values, levels, notation)
    known = set(levels)
    if unknown := [value for value in matched if value not in known]:
        faulty = pa.array([value not in known for value in matched]).take(encoded.indices)
        raise InputError(
            f"`{name}` has a value that is not among its declared levels "
            f"{quoted(values, faulty, place)}. {suggestion(unknown[0], levels)} Correct it, add "
            "it to `levels`, or list it under `missing` in [data]."
        )
    return _factor(encoded, matched, levels, declared=True)


def extended_factor(
    values: pa.Array, like: pd.CategoricalDtype, notation: Notation
) -> pd.Categorical:
    """Return a factor with the levels of `like`, and after them any that are new."""
    levels = list(like.categories)
    encoded, matched = _matched(values, levels, notation)
    return _factor(encoded, matched, levels + sorted({*matched} - {*levels}), bool(like.ordered))


def refuse_near_duplicates(name: str, levels: Sequence[str]) -> None:
    """Refuse levels that differ only in case, spacing or a final stop: most often a slip."""
    alike = defaultdict(list)
    for level in levels:
        folded = unicodedata.normalize("NFKC", level).casefold()
        alike[" ".join(folded.split()).removesuffix(".")].append(level)
    if clash := next((group for group in alike.values() if len(group) > 1), None):
        raise InputError(
            f"`{name}` has values that are nearly the same: {listed(clash)}. Spell them alike, as "
            f"`lower({sql_name(name)})` does for case in `data.query`. If they do differ, list "
            f"them all under `levels` in [factors.{name}]."
        )


def _distinct(values: pa.Array) -> tuple[pa.DictionaryArray, list[str]]:
    encoded = values.dictionary_encode()
    return encoded, [tidy(label(value)) for value in encoded.dictionary.to_pylist()]


def _spellings(values: pa.Array, notation: Notation) -> tuple[pa.DictionaryArray, list[str]]:
    """Spell each distinct value as written, but 1.0 as 1 and 0,5 as 0.5 if all are numbers."""
    encoded, written = _distinct(values)
    if not is_text(values) or (found := numbers_in(encoded.dictionary, notation)).null_count:
        return encoded, written
    # NaN is missing among numbers, whereas among words it is one more word.
    if pc.any(is_nan := pc.is_nan(found)).as_py():
        return _spellings(blanked(values, is_nan.take(encoded.indices)), notation)
    numbers = with_decimal_point(encoded.dictionary, notation).to_pylist()
    return encoded, [re.sub(r"(?<=\d)\.0+$", "", number) for number in numbers]


def _matched(
    values: pa.Array, levels: Sequence[str], notation: Notation
) -> tuple[pa.DictionaryArray, list[str]]:
    """Return each distinct value's level: by its spelling, else by its value, else itself."""
    encoded, written = _distinct(values)
    numbers = with_decimal_point(pa.array(written, pa.large_string()), notation).to_pylist()
    by_spelling = {tidy(level): level for level in levels}
    by_value = defaultdict(list)
    for level in levels:
        by_value[_value(level)].append(level)

    def level_of(text: str, number: str) -> str:
        value = _value(number)
        equal = by_value.get(value, []) if value is not None else []
        return by_spelling.get(text, equal[0] if len(equal) == 1 else text)

    return encoded, list(map(level_of, written, numbers))


def _value(text: str) -> Decimal | str | None:
    if text.upper() in _BOOLEAN_LEVELS:
        return text.upper()
    return None if number_in(text) is None else Decimal(text)


def _factor(
    encoded: pa.DictionaryArray, spellings: Sequence[str], levels: Sequence[str], declared: bool
) -> pd.Categorical:
    position = {level: i for i, level in enumerate(levels)}
    recoding = np.array([*(position[spelling] for spelling in spellings), -1])
    kind = pd.CategoricalDtype(pd.Index(list(levels), dtype="str"), ordered=declared)
    return pd.Categorical.from_codes(recoding[encoded.indices.fill_null(-1).to_numpy()], dtype=kind)
