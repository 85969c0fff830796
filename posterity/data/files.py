"""Finding files, on disk or in S3, and reading each by its format."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

import fsspec

from posterity.data.delimited import read_delimited
from posterity.data.frames import read_parquet
from posterity.data.labelled import read_labelled
from posterity.data.raw import Raw, TransientSourceError, Wanted
from posterity.data.workbook import read_workbook
from posterity.errors import InputError, suggestion
from posterity.extras import needs_extra
from posterity.spec.source import DataSpec, url_scheme

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PATTERN = re.compile(r"[*?[]")


@dataclass(frozen=True)
class File:
    """A file on an fsspec file system."""

    system: Any
    path: str


def find_files(source: str, base: Path, secret: bool) -> list[File]:
    """Return the file that `source` names, or else the files that it matches as a pattern."""
    if url_scheme(source) == "s3":
        return _find_in_s3(source)
    name = os.path.expanduser(source)  # noqa: PTH111 (Path.expanduser refuses an unknown user)
    if os.path.isdir(base / name):  # noqa: PTH112 (Path.is_dir raises for a name too long)
        raise InputError('This is a folder. Name its files by a pattern, such as "folder/*.csv".')
    matches = glob.glob(glob.escape(name), root_dir=base) or [  # noqa: PTH207
        match
        for match in glob.glob(name, root_dir=base, recursive=True)  # noqa: PTH207
        # Excel leaves a "~$" file beside an open workbook.
        if (base / match).is_file() and not PurePath(match).name.startswith("~$")
    ]
    if not matches:
        raise InputError(_not_found(base / name, secret))
    return [File(fsspec.filesystem("file"), str((base / m).absolute())) for m in sorted(matches)]


def read_file(file: File, data: DataSpec, wanted: Wanted) -> Raw:
    """Read a file by its suffix. Any unknown suffix is taken for delimited text."""
    suffix = PurePath(file.path).suffix.lower()
    with _opened(file) as stream:
        if suffix in _WORKBOOKS:
            return read_workbook(stream, data, wanted)
        if suffix in (".parquet", ".pq"):
            return read_parquet(stream, wanted)
        if suffix in (".sav", ".zsav"):
            return read_labelled(stream, "SPSS", data, wanted)
        if suffix == ".dta":
            return read_labelled(stream, "Stata", data, wanted)
        return read_delimited(stream, data, wanted)


def _not_found(path: Path, secret: bool) -> str:
    if _PATTERN.search(path.name):
        return "No file matches this pattern."
    if secret:
        return "There is no such file."
    beside = sorted(glob.glob("*", root_dir=path.parent))  # noqa: PTH207
    hint = suggestion(path.name, beside) if beside else ""
    return f"There is no such file in {path.parent.absolute()}. {hint}".strip()


def _find_in_s3(url: str) -> list[File]:
    with needs_extra("s3", "Reading from S3"):
        import s3fs

    # Without caches, so that a long-lived worker sees new files and new credentials.
    system = s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
    with _s3_errors():
        paths = sorted(system.glob(url)) if _PATTERN.search(url) else [url]
    if not paths:
        raise InputError("No file matches this pattern.")
    return [File(system, path) for path in paths]


@contextmanager
def _opened(file: File) -> Iterator[IO[bytes]]:
    errors = _s3_errors if "s3" in file.system.protocol else _disk_errors
    compression = "gzip" if file.path.lower().endswith(".gz") else None
    with errors(), file.system.open(file.path, "rb", compression=compression) as stream:
        yield stream


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError) as error:
        raise InputError(f"{getattr(error, 'strerror', None) or 'It is damaged'}.") from None


@contextmanager
def _s3_errors() -> Iterator[None]:
    """Word a failure by its kind alone: the library's own message repeats the address."""
    from botocore import exceptions

    try:
        yield
    except FileNotFoundError:
        raise InputError("There is no such bucket or file.") from None
    except (PermissionError, exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise InputError(
            "S3 refused access. Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        ) from None
    except exceptions.ParamValidationError:
        raise InputError("This is not a valid S3 address.") from None
    except (OSError, exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        raise TransientSourceError(
            f"S3 did not answer ({type(error).__name__}). Check the network and AWS_ENDPOINT_URL."
        ) from None
