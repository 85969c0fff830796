"""Markdown tables, and the places in docs/performance.md that hold them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def number(value: float) -> str:
    """Return about three significant digits, without an exponent."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3}f}"


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table whose columns of numbers are aligned to the right."""
    rows = list(rows)
    numeric = [any(isinstance(row[i], int | float) for row in rows) for i in range(len(heading))]
    lines = [heading, ["--:" if right else "---" for right in numeric], *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def targets(rows: Iterable[tuple[str, str, str, bool]]) -> str:
    """Return a table of what was measured, its result, its target, and whether that was met."""
    marked = [
        (what, result, target, "yes" if met else "**no**") for what, result, target, met in rows
    ]
    return table(["What", "Measured", "Target", "Met"], marked)


def publish(section: str, text: str) -> None:
    page = DOCS / "performance.md"
    place = re.compile(rf"(<!-- {section} -->).*?(<!-- /{section} -->)", re.DOTALL)
    page.write_text(
        place.sub(lambda found: f"{found[1]}\n\n{text}\n\n{found[2]}", page.read_text())
    )


def _cell(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return number(value) if isinstance(value, float) else str(value).replace("|", "\\|")
