"""What a cell of text means: nothing, a number, or a word."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from posterity.data.raw import is_text

# What Arrow can cast to a double, in RE2's syntax.
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?|inf|infinity|nan)$"
_PROBED = 1_000
_PADDING = " \0\t\r\n\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Notation:
    """How a source writes numbers and missing values."""

    missing: tuple[str, ...] = ()
    decimal: str = "."
    stated: bool = False
    """Whether the user stated the decimal mark. If not, it is only the more likely one."""


def number_in(text: str) -> float | None:
    """Return the finite number that a level or a code spells, if it spells one."""
    if re.fullmatch(_NUMBER, text, re.ASCII) and math.isfinite(number := float(text)):
        return number
    return None


def matches(texts: pa.Array, pattern: str) -> pa.Array:
    """Return whether each text matches, or null where it is missing."""
    return pc.match_substring_regex(texts, pattern)


def any_match(texts: pa.Array, pattern: str) -> bool:
    """Whether some text matches."""
    return bool(pc.any(matches(texts, pattern)).as_py())


def all_match(texts: pa.Array, pattern: str) -> bool:
    """Whether there is some text, and all of it matches."""
    return bool(pc.all(matches(texts, pattern)).as_py())


def blanked(values: pa.Array, where: pa.Array) -> pa.Array:
    """Make `values` missing where told."""
    return pc.if_else(where.fill_null(False), None, values) if pc.any(where).as_py() else values


def without_missing(values: pa.Array, notation: Notation, levels: Collection[str] = ()) -> pa.Array:
    """Unpad text, and make each code for missing null. A declared level `NA` is no such code."""
    codes = [number for code in notation.missing if (number := number_in(code)) is not None]
    if is_text(values):
        values = pc.utf8_trim(values, _PADDING)
        words = ["", *({"NA"} - set(levels)), *(code.strip() for code in notation.missing)]
        values = blanked(values, pc.is_in(values, pa.array(words, values.type)))
    elif pa.types.is_floating(values.type):
        values = blanked(values, pc.is_nan(values))
    elif not pa.types.is_integer(values.type):
        return values
    if not codes:
        return values
    numbers = (
        numbers_in(values, notation) if is_text(values) else values.cast("float64", safe=False)
    )
    return blanked(values, pc.is_in(numbers, pa.array(codes, pa.float64())))


def cast_all(texts: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Return the texts as another type, or None unless all of them convert."""
    try:
        texts[:_PROBED].cast(kind)  # A cast is slow to fail, so a few cells go first.
        return texts.cast(kind)
    except pa.ArrowException:
        return None


def numbers_in(texts: pa.Array, notation: Notation) -> pa.Array:
    """Return the number that each text spells, or null."""
    if notation.decimal == "." and (numbers := cast_all(texts, pa.float64())) is not None:
        return numbers
    encoded = texts.dictionary_encode()
    distinct = with_decimal_point(encoded.dictionary, notation)
    numbers = pc.if_else(matches(distinct, _NUMBER), distinct, None).cast(pa.float64())
    return numbers.take(encoded.indices)


def with_decimal_point(texts: pa.Array, notation: Notation) -> pa.Array:
    """Respell numbers as Arrow reads them. Text that is no number in `notation` stays none."""
    mark = _decimal_mark(texts, notation)
    other = "," if mark == "." else "."
    texts = pc.replace_substring(texts, "\u2212", "-")
    if notation.stated:
        # Only a stated mark makes it safe to take the other for a thousands separator.
        gap = f"[{other} '\u2019\u00a0\u202f]"
        grouped = matches(texts, rf"^[+-]?[1-9]\d{{0,2}}({gap}\d{{3}})+([{mark}]\d*)?$")
        texts = pc.if_else(grouped, pc.replace_substring_regex(texts, gap, ""), texts)
    if mark == ",":
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "?"), ",", ".")
    return texts


def _decimal_mark(texts: pa.Array, notation: Notation) -> str:
    """Take the less likely mark only if most cells use it, and not just as in 1,234."""
    likely, other = notation.decimal, "," if notation.decimal == "." else "."
    if notation.stated:
        return likely
    rivals = texts.filter(matches(texts, rf"^[+\-\x{{2212}}]?\d*[{other}]\d+([eE][+-]?\d+)?$"))
    if len(rivals) <= (pc.sum(matches(texts, rf"\d[{likely}]\d")).as_py() or 0):
        return likely
    return likely if all_match(rivals, r"^\D?[1-9]\d{0,2}[.,]\d{3}$") else other
