"""The one look of every figure. It is set on each artist, never in Matplotlib's settings."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

# Okabe and Ito's colours, without the yellow that vanishes on white. Series also differ in
# marker and dash, so that they survive printing in grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = ("o", "s", "^", "D", "v", "P")
DASHES = ("-", "--", "-.", ":", (0, (6, 1)), (0, (3, 1, 1, 1, 1, 1)))
MOST_SERIES = len(COLOURS)

BLUE = COLOURS[0]
PALE_BLUE = "#B9D9EC"
INK = "#1F2933"
MUTED = "#5F6B76"
RULE = "#9AA5AF"
FAINT = "#E6EAEE"

FONT_SIZE = 9.5
SMALL_FONT_SIZE = 8.5

# Users' names go through these, so that `$x$` is not read as mathematics.
TEXT: dict[str, Any] = {"parse_math": False, "fontsize": FONT_SIZE, "color": INK}
SMALL_TEXT: dict[str, Any] = {**TEXT, "fontsize": SMALL_FONT_SIZE}
REFERENCE_LINE: dict[str, Any] = {"color": MUTED, "linewidth": 0.8, "dashes": (4, 3), "zorder": 1}


def point_style(series: int) -> dict[str, Any]:
    """Return the look of a series of unjoined points."""
    return {"color": COLOURS[series], "marker": MARKERS[series], "markersize": 5, "linestyle": ""}


def curve_style(series: int) -> dict[str, Any]:
    """Return the look of a series' curve."""
    return {"color": COLOURS[series], "linestyle": DASHES[series], "linewidth": 1.6}


def line_key(**style: Any) -> Artist:
    """Return a legend's sample of a line or point."""
    return Line2D([], [], **style)


def area_key(colour: str) -> Artist:
    """Return a legend's sample of a filled area."""
    return Patch(facecolor=colour)
