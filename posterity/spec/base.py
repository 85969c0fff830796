"""What every part of a specification shares: its base class, and common kinds of value."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from posterity.errors import InputError, suggestion
from posterity.limits import EXPRESSION_LENGTH

KeyPath = tuple[str | int, ...]

# Names become parts of file names, which most file systems limit to 255 bytes.
_NAME_BYTES = 100
_LARGEST = sys.float_info.max


class KeyMistake(InputError):
    """A mistake at `path`, below the table that is being validated."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path: KeyPath = path


class Spec(BaseModel):
    """A frozen table of settings that refuses unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in map(str, given if isinstance(given, Mapping) else ()):
            if key not in cls.model_fields:
                raise KeyMistake(f"There is no such key. {suggestion(key, cls.model_fields)}", key)
        return given


def label(value: object) -> str:
    """Return the level that a value stands for: "1" for 1.0, and "TRUE" for True."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    return str(value)


def as_tuple(given: Any) -> Any:
    """Let one value stand for a list of one, and an array for a list of its values."""
    if hasattr(given, "tolist"):
        given = given.tolist()
    if isinstance(given, Iterable) and not isinstance(given, str | Mapping):
        return tuple(item.item() if hasattr(item, "item") else item for item in given)
    return (given,)


def is_finite_number(given: object) -> bool:
    """Whether a value is a number that a double can hold."""
    return isinstance(given, int | float | Fraction) and -_LARGEST <= given <= _LARGEST


def check_name(name: str, punctuation: str = "_-") -> str:
    """Refuse a name that is unfit for a file name, or for a reference such as `NAME@latest`."""
    unaccented = "".join(c for c in name if not unicodedata.category(c).startswith("M"))
    if not re.fullmatch(rf"\w([\w {re.escape(punctuation)}]*\w)?", unaccented):
        raise InputError(
            f"A name holds only letters, digits, spaces and `{punctuation}`, "
            "and starts and ends with a letter, a digit or `_`."
        )
    if len(name.encode()) > _NAME_BYTES:
        raise InputError(f"A name takes at most {_NAME_BYTES} bytes. Shorten it.")
    return name


def _check_distinct(named: dict[str, Any]) -> dict[str, Any]:
    seen: dict[str, str] = {}
    for name in named:
        if (other := seen.setdefault(name.casefold(), name)) != name:
            raise KeyMistake(
                f"This differs from `{other}` only by case, so their files would clash. Rename it.",
                name,
            )
    return named


def _check_expression(text: str) -> str:
    EXPRESSION_LENGTH.check(len(text), "It")
    if not text.strip():
        raise InputError("It is empty.")
    return text


def _number_as_text(given: Any) -> Any:
    return label(given) if isinstance(given, int | float) else given


def _refuse_boolean(given: Any) -> Any:
    if isinstance(given, bool):
        raise InputError("It should be a number.")
    return given


DistinctNames = AfterValidator(_check_distinct)
NotBoolean = BeforeValidator(_refuse_boolean)
Name = Annotated[str, AfterValidator(lambda name: check_name(name))]
Expression = Annotated[str, AfterValidator(_check_expression)]
Label = Annotated[str, BeforeValidator(_number_as_text, json_schema_input_type=str | float | bool)]
Labels = Annotated[
    tuple[Label, ...], BeforeValidator(as_tuple, json_schema_input_type=Label | list[Label])
]
Texts = Annotated[
    tuple[Expression, ...], BeforeValidator(as_tuple, json_schema_input_type=str | list[str])
]
