"""Writing to the terminal. Users' text is never read as markup or as escape codes."""

import re
from collections.abc import Collection, Iterable, Sequence

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from posterity.report.grid import Cell, Grid

# Control characters, and those that reverse the direction of the text after them.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDTH_OF_A_LOG = 120


def console(stderr: bool = False) -> Console:
    """Return a console that prints strings as they are."""
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _WIDTH_OF_A_LOG
    return made


def plain(text: object) -> str:
    """Return `text` with each control character but the newline spelt out, as in \\x1b."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def styled(text: object, style: str = "") -> Text:
    """Return `text`, safe to print, in a Rich style."""
    return Text(plain(text), style)


def print_block(screen: Console, content: RenderableType, indent: int = 0) -> None:
    """Print `content` indented, without the spaces that Rich pads its lines with."""
    for segments in screen.render_lines(Padding(content, (0, 0, 0, indent)), pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        screen.print(line)


def table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], numeric: Collection[int] = ()
) -> Table:
    """Return a table without rules. The columns at the positions in `numeric` align right."""
    made = Table(box=None, pad_edge=False, header_style="bold")
    for position, header in enumerate(headers):
        made.add_column(
            styled(header), justify="right" if position in numeric else "left", overflow="fold"
        )
    for row in rows:
        made.add_row(*(_cell(cell) for cell in row))
    return made


def grid_table(grid: Grid) -> RenderableType:
    """Return one of the report's tables, for the terminal."""
    body = table(grid.headings, grid.rows, grid.numeric)
    return Group(body, styled(grid.note, "dim")) if grid.note else body


def _cell(cell: object) -> Text:
    if not isinstance(cell, Cell):
        return styled(cell)
    lines = [styled(cell.text), styled(cell.detail, "dim"), styled(cell.flag, "yellow")]
    return Text("\n").join(line for line in lines if line)
