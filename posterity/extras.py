"""Optional dependencies, with a one-line fix when one is absent."""

from collections.abc import Iterator
from contextlib import contextmanager

from posterity.errors import PosterityError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside into an error that says which extra to install."""
    try:
        yield
    except ImportError as error:
        raise PosterityError(
            f'{purpose} needs the `{extra}` extra. Run: pip install "posterity[{extra}]"'
        ) from error
