"""Turn a figure into an SVG file."""

import warnings
from collections.abc import Callable
from io import BytesIO
from threading import Lock

import matplotlib
from matplotlib.figure import Figure

# Matplotlib's SVG options are global, and it is not thread-safe, so threads take turns.
_DRAWING = Lock()


def as_svg(draw: Callable[[], Figure]) -> bytes:
    """Return the figure that `draw` makes, with its text as text and the same bytes each time."""
    file = BytesIO()
    with (
        _DRAWING,
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "posterity"}),
        warnings.catch_warnings(),
    ):
        # The viewer draws the text, in its own fonts where Matplotlib's lacks a script.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw().savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()
