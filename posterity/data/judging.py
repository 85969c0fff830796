"""Deciding whether a column of text holds numbers or words, and refusing where it is unclear."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from posterity.data.cells import Notation, all_match, any_match, matches, numbers_in
from posterity.data.raw import Place
from posterity.errors import InputError

# Up to this many distinct values, such as `10 mg` and `20 mg`, are taken for levels.
_FEW = 10
_QUOTED_CHARACTERS = 60
_DATE = r"(?i)^(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][a-z]{3,9}[- ]\d\d+|[a-z]{3,9} \d\d?, \d{4})"
_DATE_OR_TIME = rf"{_DATE}([ T].*)?$|^\d{{1,3}}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?$"
_SEPARATED = r"^[+-]?\d[\d ',.\x{a0}\x{202f}\x{2019}]*\d$"
_WITH_UNIT = r"^[(+-]?(\p{Sc}|USD|EUR|GBP)? ?[+-]?\d[\d ',.]*\s?(%|\p{Sc}|[A-Za-zµ°/]{1,5}|\))?$"
ZERO_PADDED = r"^0\d+$"


def quoted(values: pa.Array, faulty: pa.Array, place: Place) -> str:
    """Count the faulty rows, and quote the first: "in 2 of 9 rows (first: row 3, value `x`)"."""
    position = pc.index(faulty, True).as_py()
    value = re.sub(r"\s", " ", str(values[position].as_py()))[:_QUOTED_CHARACTERS]
    count = pc.sum(faulty).as_py()
    return f"in {count:,} of {len(values):,} rows (first: {place(position)}, value `{value}`)"


def sql_name(name: str) -> str:
    """Quote a column's name for SQL."""
    return '"' + name.replace('"', '""') + '"'


def as_numbers(name: str, texts: pa.Array, notation: Notation, place: Place) -> pa.Array | None:
    """Return the numbers in a column, or None if it holds words. Refuse what is in between."""
    numbers = numbers_in(texts, notation)
    if numbers.null_count == texts.null_count:
        return None if _are_codes(name, texts, numbers, place) else numbers
    strays = pc.and_(texts.is_valid(), numbers.is_null())
    words = texts.filter(strays).unique()
    declare = f"If it is a factor, declare [factors.{name}]."
    found = numbers.drop_null()
    if not len(found) and pc.mean(matches(words, _DATE_OR_TIME)).as_py() > 0.5:
        raise InputError(dates_refusal(name))
    if all_match(words, _SEPARATED):
        raise InputError(
            f"`{name}` has a number whose decimal mark is unclear {quoted(texts, strays, place)}. "
            f'Correct it, or set decimal = "." or "," in [data]. {declare}'
        )
    if len(found) >= pc.sum(strays).as_py() or len(found.unique()) >= min(len(words), _FEW):
        raise InputError(
            f"`{name}` holds numbers, but has text {quoted(texts, strays, place)}. Correct it, "
            f"or list it under `missing` in [data]. {declare}"
        )
    if len(words) > _FEW and pc.mean(matches(words, _WITH_UNIT)).as_py() > 0.5:
        raise InputError(
            f"`{name}` has numbers with a unit or a sign {quoted(texts, strays, place)}. Remove "
            f"that in `data.query`, as `replace({sql_name(name)}, '%', '')::double` does. "
            + declare
        )
    return None


def dates_refusal(name: str) -> str:
    """Word the refusal of dates or times as a model's variable."""
    return (
        f"`{name}` holds dates or times. Make numbers of them in `data.query`, as "
        f"`date_diff('day', date '2020-01-01', {sql_name(name)})` does; `strptime` reads a date "
        f"that is not written year-month-day. If it is a factor, declare [factors.{name}]."
    )


def _are_codes(name: str, texts: pa.Array, numbers: pa.Array, place: Place) -> bool:
    """Whether zeros tell values apart, as in 007 and 7, so that they cannot be numbers."""
    if not pc.any(pc.starts_with(texts, "0")).as_py():
        return False
    spellings = texts.filter(pc.ascii_is_decimal(texts)).unique()
    if not any_match(spellings, ZERO_PADDED):
        return False
    if len(spellings.cast(pa.float64()).unique()) == len(spellings):
        return False
    if len(numbers.unique()) > _FEW:
        raise InputError(
            f"`{name}` writes a number both with and without leading zeros, which it has "
            f"{quoted(texts, matches(texts, ZERO_PADDED), place)}. Write each number in one way. "
            f"If it is a factor, declare [factors.{name}]."
        )
    return True
