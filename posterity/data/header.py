"""Finding the row of column names below a title, in a text file or a sheet."""

import re
from collections.abc import Sequence

from posterity.errors import InputError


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
