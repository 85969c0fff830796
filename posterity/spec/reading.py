"""Reading an analysis file, and wording its mistakes with their place."""

import re
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from posterity.errors import InputError, suggestion
from posterity.limits import FILE_BYTES
from posterity.spec.analysis import Analysis
from posterity.spec.base import KeyMistake, KeyPath, Spec

_S = TypeVar("_S", bound=Spec)

_SHOULD_BE = {
    "bool": "true or false",
    "dict": "a table",
    "finite": "a finite number",
    "float": "a number",
    "int": "a whole number",
    "model": "a table",
    "string": "text in quotes",
    "tuple": "a list",
}


def read_analysis(path: str | PathLike[str]) -> Analysis:
    """Read and validate an analysis file."""
    try:
        text = _read_text(Path(path))
        mapping = _parse(text)
    except InputError as error:
        is_toml = Path(path).suffix.lower() == ".toml"
        advice = "" if is_toml else " If this is data, `posterity init` drafts an analysis of it."
        raise InputError(f"{path}: {error}{advice}") from None
    try:
        return Analysis.model_validate(mapping)
    except ValidationError as error:
        keys, problem = _first_mistake(error)
        line = _line_of(keys, text)
        place = f"{path}, line {line}" if line else str(path)
        raise InputError(f"{place}: {_worded(keys, problem)}") from None


def validated(cls: type[_S], mapping: Mapping[str, Any]) -> _S:
    """Build a specification, or refuse with the key at fault."""
    try:
        return cls.model_validate(mapping)
    except ValidationError as error:
        raise InputError(_worded(*_first_mistake(error))) from None


def _read_text(path: Path) -> str:
    try:
        FILE_BYTES.check(path.stat().st_size, "The file")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError("An analysis file is UTF-8 text. Save it as UTF-8.") from None


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("Its lists or tables are nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"This is not valid TOML: {error}.{_syntax_hint(text, error)}") from None


def _syntax_hint(text: str, error: ValueError) -> str:
    """Return the likely fix. The line itself is not shown, as it may hold a password."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    if re.search("[\u2018-\u201f]", line):
        return ' Replace the curly quotes with straight ones (").'
    if re.search("[\u00a0\u2000-\u200b\u202f\ufeff]", line):
        return " Replace the no-break or invisible spaces on that line with plain ones."
    if "\\" in line:
        return " Write a path with `/`, or put text that holds `\\` in single quotes."
    if "Invalid value" in str(error):
        return " Text needs quotes, and true and false are in lower case."
    return ""


def _first_mistake(error: ValidationError) -> tuple[KeyPath, str]:
    details = error.errors()[0]
    keys = tuple(key for key in details["loc"] if key != "[key]")
    cause = details.get("ctx", {}).get("error")
    if isinstance(cause, KeyMistake):
        keys += cause.path
    if details["type"] == "missing":
        return keys[:-1], f"The key `{keys[-1]}` is required."
    return keys, str(cause) if cause else _problem(details)


def _problem(details: ErrorDetails) -> str:
    if details["type"] == "literal_error":
        given, choices = str(details["input"]), re.findall("'(.+?)'", details["ctx"]["expected"])
        return f"`{given}` is not a choice here. {suggestion(given, choices)}"
    if details["type"] == "string_type" and isinstance(details["input"], dict):
        return 'It should be text in quotes. A key with a dot needs quotes too, as in "b_F.L".'
    if kind := _SHOULD_BE.get(details["type"].partition("_")[0]):
        return f"It should be {kind}."
    return details["msg"].replace("Input should", "It should") + "."


def _worded(keys: KeyPath, problem: str) -> str:
    path = "".join(f".{key}" for key in keys if isinstance(key, str)).removeprefix(".")
    return f"{path}: {problem}" if path else problem


def _line_of(keys: KeyPath, text: str) -> int | None:
    """Find a key's line: tag each mention of it with its line number, and parse again."""
    names = [key for key in keys if isinstance(key, str)]
    if not names:
        return None
    mention = re.compile(rf"(?<![\w-]){re.escape(names[-1])}(?![\w-])")
    lines = enumerate(text.split("\n"), 1)
    try:
        tagged = tomllib.loads("\n".join(mention.sub(rf"\g<0>--{n}", line) for n, line in lines))
    except tomllib.TOMLDecodeError:
        return None
    node: Any = tagged
    for key in keys:
        if isinstance(key, int):
            node = node[key] if isinstance(node, list) else node
        elif isinstance(node, dict) and key in node:
            node = node[key]
        else:
            break
    tag = re.compile(rf"{re.escape(names[-1])}--(\d+)")
    found = map(tag.fullmatch, node if isinstance(node, dict) else ())
    return next((int(match[1]) for match in found if match), None)
