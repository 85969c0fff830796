"""How other commands find a running `posterity up`.

It keeps its addresses and password in a private file, which it holds locked. So the file of one
that was killed counts for nothing.
"""

import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_state_path

from posterity.errors import InputError
from posterity.storage.encoding import key_of
from posterity.storage.store import Store

_VARIABLE_NAMES = "POSTERITY_WORKER_VARIABLES"
_ADDRESSES = {"PREFECT": "PREFECT_API_URL", "MLFLOW": "MLFLOW_TRACKING_URI"}


def use_running_services(store: Store) -> None:
    """Point this process at the `up` that serves `store`, where it has no other address."""
    announced = _announced(settings_file(store))
    for service, address in _ADDRESSES.items():
        if address in announced and os.environ.get(address) in (None, "", announced[address]):
            os.environ.update({k: v for k, v in announced.items() if service in k})


def local_worker_variables(api_url: str) -> list[str] | None:
    """If a Prefect server is one of this user's `up`, return the variables that its worker has."""
    for announced in map(_announced, _folder().glob("*")):
        if announced.get("PREFECT_API_URL") == api_url:
            return announced[_VARIABLE_NAMES].split(",")
    return None


def settings_file(store: Store) -> Path:
    """Return the file, fit for a shell to source, with the settings of this store's services."""
    return _folder() / f"{key_of(store.location)}.env"


@contextmanager
def serving(store: Store) -> Iterator[None]:
    """Be the only `up` of a store on this machine."""
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with settings_file(store).open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"`posterity up` is already running for {store.location}. "
                f"Its addresses are in {file.name}."
            ) from None
        file.truncate(0)
        yield


@contextmanager
def announcing(store: Store, variables: Mapping[str, str]) -> Iterator[None]:
    """While `serving`, let other commands use these settings."""
    settings = {**variables, _VARIABLE_NAMES: ",".join(filter(str.isidentifier, os.environ))}
    settings_file(store).write_text("".join(f"export {k}={v}\n" for k, v in settings.items()))
    try:
        yield
    finally:
        settings_file(store).write_text("")


def _folder() -> Path:
    return user_state_path("posterity") / "services"


def _announced(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return dict(line.removeprefix("export ").strip().split("=", 1) for line in file)
    return {}
