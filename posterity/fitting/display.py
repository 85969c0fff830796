"""How results print: as plain text in a terminal, and as escaped HTML in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from html import escape
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Any

import pandas as pd

from posterity.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Block = str | pd.DataFrame

_MOST_ROWS = 60


class Printable(ABC):
    """A result that shows itself as paragraphs and tables. A dataclass needs `repr=False`."""

    @abstractmethod
    def _blocks(self) -> list[Block]:
        """Return the paragraphs and tables, in order."""

    def __repr__(self) -> str:
        return "\n\n".join(map(_as_text, self._blocks()))

    def _repr_html_(self) -> str:
        blocks = "".join(map(_as_html, self._blocks()))
        return f'<div class="tex2jax_ignore mathjax_ignore">{blocks}</div>'


class ResultFrame(pd.DataFrame):
    """A DataFrame that knows its own plot. Any frame derived from it is a plain one.

    `draws` is (draws, rows) where the rows summarise draws that were kept, and else None.
    """

    _metadata = ["draws", "notes", "_drawing"]  # noqa: RUF012
    draws: Floats | None
    notes: tuple[str, ...]
    _drawing: Callable[[], "Figure"]

    def plot(self) -> "Figure":  # type: ignore[override]
        """Draw the table."""
        return self._drawing()

    def __repr__(self) -> str:
        # pandas would hide the middle columns, which hold the interval.
        return _as_text(self)


def result_frame(
    table: pd.DataFrame,
    drawing: Callable[[], "Figure"],
    draws: Floats | None = None,
    notes: tuple[str, ...] = (),
) -> ResultFrame:
    """Attach a plot, and the draws and notes behind it, to a table."""
    frame = ResultFrame(table)
    frame.draws, frame.notes, frame._drawing = draws, notes, drawing
    return frame


def _number(value: Any) -> str:
    """Show four significant digits, and every digit before the decimal point."""
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def _as_text(block: Block) -> str:
    if not isinstance(block, str):
        block = block.to_string(
            float_format=_number,
            na_rep="",
            max_rows=_MOST_ROWS,
            line_width=get_terminal_size((120, 0)).columns,
        )
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in block)


def _as_html(block: Block) -> str:
    if isinstance(block, str):
        return f'<p style="white-space: pre-wrap">{escape(block)}</p>'
    return block.to_html(float_format=_number, na_rep="", max_rows=_MOST_ROWS, border=0)
