"""What stands around the data in a text file or a sheet: a title above, and totals below."""

import re
from collections.abc import Callable, Sequence

from posterity.errors import InputError

_TOTALS = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """Return the position of the first row that is neither blank nor a title.

    A title has text in its first cell alone, and stands above a row of several names.
    """
    filled = [i for i, row in enumerate(rows) if any(cell.strip() for cell in row)]
    if not filled:
        raise InputError("It is empty.")
    wide = next((i for i in filled if any(cell.strip() for cell in rows[i][1:])), None)
    if wide is None or not any(re.search(r"[^\W\d]", cell) for cell in rows[wide]):
        return filled[0]
    return wide


def refuse_totals(last_row: Sequence[str], uses: Callable[[str], int], query: str | None) -> None:
    """Refuse a last row that starts with a word such as Total, which no other row `uses`."""
    word = next((cell.strip() for cell in last_row if cell.strip()), "")
    if _TOTALS.fullmatch(word) and uses(word) == 1 and word not in (query or ""):
        raise InputError(
            f"Its last row starts with `{word}`, and would be taken for an observation. Delete it, "
            f"or drop it in `data.query` with `where COLUMN::varchar is distinct from '{word}'`."
        )
