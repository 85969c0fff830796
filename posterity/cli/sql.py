"""`posterity sql`."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from posterity.cli.options import example, json_option, print_json, store_option
from posterity.errors import InputError, listed

if TYPE_CHECKING:
    from posterity.storage.store import Store

_SHOWN = 200


@click.command(
    epilog=example(
        "posterity sql \"select run, model, mean from parameters where parameter = 'sigma'\"",
        'posterity sql "describe draws"',
    )
)
@click.argument("query")
@store_option
@json_option
def sql(query: str, store: "Store", as_json: bool) -> None:
    """Query every run with DuckDB.

    The views are runs, parameters, hypotheses, effects, comparisons and draws.
    """
    from posterity.posterior.documents import json_safe
    from posterity.storage.sql import select

    columns, rows = select(store, query, None if as_json else _SHOWN + 1)
    if as_json:
        if repeated := [name for name, count in Counter(columns).items() if count > 1]:
            raise InputError(
                f"The result has more than one column called {listed(repeated)}, and JSON would "
                "keep only the last. Give each a name of its own with `as`."
            )
        print_json(json_safe([dict(zip(columns, row, strict=True)) for row in rows]))
        return
    from posterity.cli.terminal import console, table

    numeric = [i for i, _ in enumerate(columns) if any(type(r[i]) in (int, float) for r in rows)]
    console().print(table(columns, [list(map(_cell, row)) for row in rows[:_SHOWN]], numeric))
    if len(rows) > _SHOWN:
        console().print(f"Only the first {_SHOWN} rows are shown. --json gives them all.")


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
