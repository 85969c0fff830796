"""SQL over every run of a store. Only the views that a query names are read."""

import io
import re
from decimal import Decimal
from typing import Any

import duckdb

from posterity.errors import InputError
from posterity.storage.encoding import to_json
from posterity.storage.registry import run_rows
from posterity.storage.runs import Run, damaged_runs, list_runs
from posterity.storage.store import DamagedError, Store
from posterity.storage.views import COLUMNS, part_name

_RUNS = {
    **dict.fromkeys(("id", "analysis"), "VARCHAR"),
    "created": "TIMESTAMP",
    **dict.fromkeys(("user", "status"), "VARCHAR"),
    "rows": "BIGINT",
    **dict.fromkeys(("models", "published"), "VARCHAR[]"),
    **dict.fromkeys(("data", "report"), "VARCHAR"),
}
_VIEWS = ("runs", *COLUMNS, "draws")


def select(store: Store, query: str, most: int | None = None) -> tuple[list[str], list[Any]]:
    """Return a query's column names, and its rows or the first `most` of them."""
    if not query.strip():
        raise InputError(f"The query is empty. The views are {', '.join(_VIEWS)}.")
    words = set(re.findall(r"\w+", query.lower()))
    views = [view for view in _VIEWS if view in words or "tables" in words]
    runs = list_runs(store)
    for key in damaged_runs(store, runs):
        store.manifest(key)  # Raises, as an answer without this run would be wrong.
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        try:
            for view in views:
                _create(connection, store, runs, view)
            connection.execute(query)
            rows = connection.fetchmany(most) if most else connection.fetchall()
        except duckdb.Error as error:
            raise _explained(error) from None
        columns = [column[0] for column in connection.description or ()]
    return columns, [tuple(map(_plain, row)) for row in rows]


def _plain(value: object) -> object:
    """DuckDB reads a number such as 0.5 as a decimal, which JSON does not have."""
    return float(value) if isinstance(value, Decimal) else value


def _create(
    connection: duckdb.DuckDBPyConnection, store: Store, runs: list[Run], view: str
) -> None:
    if view == "draws":
        from posterity.storage.draws_view import create_draws_view

        create_draws_view(connection, store, runs)
        return
    if view == "runs":
        columns, lines = _RUNS, [to_json(row) + b"\n" for row in run_rows(store, runs)]
    else:
        manifests = [run.manifest for run in runs]
        columns, lines = COLUMNS[view], store.parts(manifests, part_name(view))
    content = io.BytesIO(b"".join(lines))
    connection.read_json(content, columns=columns, format="newline_delimited").to_table(view)


def _explained(error: duckdb.Error) -> Exception:
    """DuckDB wraps what our file system raises in an error of its own."""
    if damage := re.search(rf"{DamagedError.__name__}: (.*)", str(error)):
        return DamagedError(damage[1])
    return InputError(f"{error}\nThe views are {', '.join(_VIEWS)}.")
