"""Small parts of English sentences. Backticks mark names, which the page sets as code."""

from collections.abc import Iterable

_MOST_LISTED = 8


def code(name: object) -> str:
    """Mark a name or an expression, which may hold backticks of its own."""
    return f"`` {name} ``" if "`" in str(name) else f"`{name}`"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def series(parts: Iterable[str]) -> str:
    """Join as in "a, b and c", counting those that would make the list too long."""
    items = list(parts)
    if len(items) > _MOST_LISTED + 1:
        items[_MOST_LISTED:] = [f"{len(items) - _MOST_LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def names(parts: Iterable[object]) -> str:
    """Mark each name, and join them."""
    return series(code(part) for part in parts)


def sentence(text: str) -> str:
    """End `text` with a full stop unless it has one."""
    return text if text.rstrip().endswith((".", "?", "!")) else f"{text}."
