"""Whether the workers of a Prefect server can reach an analysis's store and source."""

import os
from urllib.parse import urlsplit

from posterity.errors import InputError
from posterity.spec.source import ENVIRONMENT_PREFIX, DataSpec, url_scheme
from posterity.steps.services import local_worker_variables
from posterity.storage.store import Store

_SHARED_DISK = "If the workers do see it under the same path, add `--shared-disk`."


def check_reach(data: DataSpec, store: Store, api_url: str, shared_disk: bool) -> None:
    """Refuse a schedule whose every run would fail, or would write where nobody looks."""
    variables = local_worker_variables(api_url)
    if variables is not None:
        _check_variables(data, variables)
        return
    if store.files.directory and not shared_disk:
        raise InputError(
            f"The store {store.location} is a folder on this machine, which the workers cannot "
            f"reach. Use an `s3://` store. {_SHARED_DISK}"
        )
    for source in data.sources:
        address = os.environ.get(_variable(source), "") if _variable(source) else source
        if _is_file(address) and not shared_disk:
            raise InputError(
                f"data.source: `{source}` is a file on this machine, which the workers cannot "
                f"reach. Put the data on S3 or in a database. {_SHARED_DISK}"
            )
        # A variable is read anew on each worker, where it may hold another address.
        if not _variable(source) and _is_loopback(source) and not _is_loopback(api_url):
            raise InputError(
                f"data.source: on a worker, `{source}` would name the worker itself. "
                "Give the database's host name."
            )


def _check_variables(data: DataSpec, variables: list[str]) -> None:
    for name in filter(None, map(_variable, data.sources)):
        if name not in variables:
            raise InputError(
                f"data.source: the worker cannot reach `{ENVIRONMENT_PREFIX}{name}`, because "
                f"`posterity up` was started without {name}. Set it, and start that again."
            )


def _variable(source: str) -> str:
    """Return the name of the variable that a source stands for, or nothing."""
    return source.removeprefix(ENVIRONMENT_PREFIX) if source.startswith(ENVIRONMENT_PREFIX) else ""


def _is_file(address: str) -> bool:
    scheme = url_scheme(address) or "file"
    return bool(address) and scheme.partition("+")[0] in ("file", "sqlite")


def _is_loopback(url: str) -> bool:
    return bool(url_scheme(url)) and urlsplit(url).hostname in (
        None,
        "localhost",
        "127.0.0.1",
        "::1",
    )
