"""The `[data]` table: where the rows come from, and how to read them."""

import re
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from posterity.errors import InputError
from posterity.spec.base import Expression, KeyMistake, Labels, NotBoolean, Spec, as_tuple

ENVIRONMENT_PREFIX = "env:"

_URL = re.compile(r"([a-z][a-z0-9+_.-]+)://", re.IGNORECASE)
_PASSWORD = re.compile(
    r"^[^/]*://[^/:]*:.*@|"
    r"(pass(word|wd)?|pwd|secret(_?access)?(_?key)?|token|signature)(=|%3d)",
    re.IGNORECASE,
)


def url_scheme(source: str) -> str | None:
    """Return the scheme of a URL, in lower case, or None for a path."""
    match = _URL.match(source)
    return match[1].lower() if match else None


class DataSpec(Spec):
    """Where the data come from, and how to read them."""

    source: str | tuple[str, ...] = Field(
        description="A file relative to this one, a list or pattern of files, an s3:// URL, "
        'a database URL, or "env:NAME" to take the URL from the environment.'
    )
    query: str | None = Field(
        default=None, description="One DuckDB select over the table `source`."
    )
    counts: Expression | None = Field(
        default=None, description="A column that says how many observations each row stands for."
    )
    missing: Labels = Field(
        default=(), description="Codes for missing, besides an empty cell and NA."
    )
    delimiter: str | None = Field(
        default=None, description="The character between the cells of a text file."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark of numbers."
    )
    header_row: Annotated[int, Field(ge=1, le=10_000), NotBoolean] | None = Field(
        default=None,
        description="The line or sheet row that holds the column names, counted from 1.",
    )
    encoding: str | None = Field(
        default=None, description="The encoding of a text file, if not UTF-8."
    )
    sheet: str | None = Field(default=None, description="The name of a workbook's sheet.")
    table: Expression | None = Field(
        default=None, description="A database's table or view, as `name` or `schema.name`."
    )

    @property
    def sources(self) -> tuple[str, ...]:
        """Each file, pattern or URL, as written."""
        return (self.source,) if isinstance(self.source, str) else self.source

    @field_validator("source", mode="before")
    @classmethod
    def _check_source(cls, given: Any) -> Any:
        sources = tuple(fspath(s) if isinstance(s, PathLike) else s for s in as_tuple(given))
        if not sources or not all(isinstance(s, str) and s and "\0" not in s for s in sources):
            raise InputError("It should be a file or a URL in quotes, or a list of files.")
        for source in sources:
            _refuse_secret(source)
        return sources[0] if isinstance(given, str | PathLike) else sources

    @field_validator("delimiter")
    @classmethod
    def _check_delimiter(cls, delimiter: str | None) -> str | None:
        if delimiter is None:
            return None
        if len(delimiter.encode()) != 1 or delimiter in '"\r\n\0':
            raise InputError('It should be one character, such as ",", ";" or "\\t".')
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            "text".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                'There is no such encoding. Common ones are "cp1252", "latin-1" and "utf-16".'
            ) from None
        return encoding

    @model_validator(mode="after")
    def _check_query(self) -> Self:
        if self.query is not None and not self.query.strip():
            raise KeyMistake("It is empty. Write a select, or leave the key out.", "query")
        return self


def _refuse_secret(source: str) -> None:
    if _PASSWORD.search(source):
        raise InputError(
            "This URL holds a password, and analysis files are stored and shared. Put the whole "
            'URL in an environment variable, and write source = "env:NAME".'
        )
    if source.startswith(ENVIRONMENT_PREFIX) and not re.fullmatch(r"env:[A-Za-z_]\w*", source):
        raise InputError('After "env:" comes the name of an environment variable, and no more.')
