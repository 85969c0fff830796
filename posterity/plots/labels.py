"""Fit users' names into the room that a figure has for them."""

import textwrap
from collections.abc import Iterable

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from posterity.plots.style import FONT_SIZE

POINTS_PER_INCH = 72
_CHARACTER_WIDTH = 0.58 * FONT_SIZE / POINTS_PER_INCH


def wrapped(text: object, inches: float, lines: int = 2) -> str:
    """Break `text` into lines of about that width, cutting out its middle if it needs more."""
    width = max(4, int(inches / _CHARACTER_WIDTH))
    shown = "".join(c if c.isprintable() else " " for c in str(text))
    parts = textwrap.wrap(shown, width, break_on_hyphens=False)
    if len(parts) > lines:
        # Long names tend to differ at their ends.
        head = "" if lines > 1 else shown[: width // 2]
        parts[lines - 1 :] = [f"{head}…{shown[len(head) + 1 - width :]}"]
    return "\n".join(parts)


def widest(labels: Iterable[str]) -> float:
    """Return the width in inches of the widest line among `labels`."""
    font = FontProperties(size=FONT_SIZE)
    lines = {line for label in labels for line in label.splitlines()}
    points = (text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)
    return max(points, default=0.0) / POINTS_PER_INCH


def most_lines(labels: Iterable[str]) -> int:
    """Return the number of lines in the tallest label."""
    return max((len(label.splitlines()) for label in labels), default=0)
