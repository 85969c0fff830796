"""A table of finished text, which the page and the terminal both show."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from posterity.plots.notation import first_of

Item = TypeVar("Item")
MOST_ROWS = 250


@dataclass(frozen=True)
class Cell:
    """A cell's text, with any explanation, warning and histogram to show beside it."""

    text: str
    detail: str = ""
    flag: str = ""
    bars: tuple[int, ...] = ()


@dataclass(frozen=True)
class Field(Generic[Item]):
    """A column: its heading, and how to get its cell from an item."""

    heading: str
    cell: Callable[[Item], str | Cell]
    numeric: bool = True


@dataclass(frozen=True)
class Grid:
    """Rows of cells. `numeric` holds the positions of the columns that align right."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    numeric: frozenset[int] = frozenset()
    note: str = ""


def grid_of(
    items: Iterable[Item], *fields: Field[Item], most: int = MOST_ROWS, note: str = ""
) -> Grid:
    """Tabulate the first `most` items, without any column that is empty throughout."""
    every = list(items)
    columns = [[_as_cell(field.cell(item)) for item in every[:most]] for field in fields]
    kept = [index for index, cells in enumerate(columns) if any(c != Cell("") for c in cells)]
    return Grid(
        [fields[index].heading for index in kept],
        list(zip(*(columns[index] for index in kept), strict=True)),
        frozenset(position for position, index in enumerate(kept) if fields[index].numeric),
        f"{first_of(most, len(every), 'rows')} {note}".strip(),
    )


def _as_cell(content: str | Cell) -> Cell:
    return content if isinstance(content, Cell) else Cell(content)
