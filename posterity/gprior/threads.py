"""Keeping BLAS to one thread, which is the faster way through many tiny matrices."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from threading import RLock

from threadpoolctl import ThreadpoolController

_LOCK = RLock()  # the limit is the whole process's, so two users could restore it out of order


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit the BLAS of NumPy and of SciPy inside the block, or the decorated function."""
    with _LOCK, _controller().limit(limits=1, user_api="blas"):
        yield


@cache
def _controller() -> ThreadpoolController:
    import_module("scipy.linalg")  # a controller knows only the libraries already loaded
    return ThreadpoolController()
