"""Sending work to a Dask cluster.

The Prefect tasks stay in the run's own process and hand plain functions to the cluster. So its
workers need the store, but no Prefect server and none of the run's credentials.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from posterity import __version__
from posterity.errors import InputError, PosterityError
from posterity.extras import needs_extra
from posterity.stan.cache import source_digest
from posterity.stan.toolchain import cmdstan_version
from posterity.storage.store import DamagedError

_CONNECT_SECONDS = 15


@contextmanager
def dask_cluster(address: str) -> Iterator[Callable[..., Any]]:
    """Yield `call(function, *arguments)`, which waits for a worker's result.

    If that worker dies, Dask gives the call to another.
    """
    with needs_extra("dask", "`--dask`"):
        from distributed import KilledWorker
        from prefect_dask.client import PrefectDaskClient

    connect: Callable[..., Any] = PrefectDaskClient  # It has no type annotations.
    try:
        client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(
            f"`{address}` is not a Dask scheduler's address ({error}). Give tcp://HOST:PORT."
        ) from None
    except OSError:
        raise PosterityError(
            f"No Dask scheduler answers at {address}. Start one, or leave out `--dask`."
        ) from None

    def call(function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return client.submit(
                _call_if_same, _software(), function, *arguments, pure=False
            ).result()
        except KilledWorker:
            raise PosterityError(
                "Every Dask worker that tried this died, perhaps for lack of memory."
            ) from None
        except DamagedError:
            raise PosterityError(
                "A Dask worker did not find this run's inputs. It must see the store at the same "
                "address as this machine does: use an `s3://` store, or a shared disk."
            ) from None

    with client:
        yield call


def _software() -> str:
    return (
        f"Posterity {__version__} (Stan source {source_digest()[:8]}), CmdStan {cmdstan_version()}"
    )


def _call_if_same(expected: str, function: Callable[..., Any], *arguments: object) -> Any:
    """A fit's key names the software that made it, so other software must not store one there."""
    if _software() != expected:
        raise PosterityError(
            f"A Dask worker has {_software()}, but this run has {expected}. Make them equal."
        )
    return function(*arguments)
