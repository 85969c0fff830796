"""Errors that are shown to users, and helpers for wording them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_NAMES_LISTED = 8
_CONTEXT_WIDTH = 60


class PosterityError(Exception):
    """A failure whose message names its cause and, where there is one, the fix."""

    exit_status = 1


class InputError(PosterityError, ValueError):
    """A mistake in what the user gave us, found before any fitting."""

    exit_status = 2


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def listed(names: Iterable[object]) -> str:
    """Quote the first few names, and count the rest."""
    quoted = [f"`{name}`" for name in names]
    rest = len(quoted) - _NAMES_LISTED
    return ", ".join(quoted[:_NAMES_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def suggestion(name: str, valid: Iterable[str]) -> str:
    """Return a sentence with the valid name nearest to `name`, or else the choices."""
    choices = list(valid)
    by_folded = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean `{by_folded[close[0]]}`?"
    return f"Choose from {listed(choices)}." if choices else "There are none to choose from."


def underlined(text: str, start: int, end: int) -> str:
    """Return `text` as an indented block, with carets under `text[start:end]`."""
    end = min(end, start + _CONTEXT_WIDTH)
    first = max(0, start - _CONTEXT_WIDTH)
    shown = "".join(c if c.isprintable() else " " for c in text[first : end + _CONTEXT_WIDTH])
    return f"\n\n    {shown}\n    {' ' * (start - first)}{'^' * max(1, end - start)}\n\n"
