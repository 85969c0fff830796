"""Optional dependencies, with a one-line fix when one is absent."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from posterity.errors import PosterityError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside into an error that says which extra to install."""
    try:
        yield
    except ImportError as error:
        # Only this environment's pip knows the installed package, and so its extras.
        fix = f'{shlex.quote(sys.executable)} -m pip install "posterity[{extra}]"'
        raise PosterityError(f"{purpose} needs the `{extra}` extra. Run: {fix}") from error
