"""`posterity runs` and `posterity show`."""

from typing import TYPE_CHECKING, Any

import click

from posterity.cli.browser import open_in_browser, open_option
from posterity.cli.options import example, json_option, print_json, store_option

if TYPE_CHECKING:
    from posterity.storage.store import Store

_SHOWN = 30


@click.command(epilog=example("posterity runs", "posterity runs trial --limit 5"))
@click.argument("name", required=False)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    help=f"List only this many.  [default: {_SHOWN}, or all with --json]",
)
@store_option
@json_option
def runs(name: str | None, limit: int | None, store: "Store", as_json: bool) -> None:
    """List the runs of every analysis, or of the one called NAME, newest first."""
    from posterity.storage.registry import run_rows
    from posterity.storage.runs import damaged_runs, id_of, list_runs

    sound = list_runs(store, name)
    for key in damaged_runs(store, sound, name):
        click.echo(f"Run {id_of(key)} is left out, as its manifest is damaged.", err=True)
    rows = run_rows(store, sound)[::-1]
    if as_json:
        print_json(rows[:limit])
        return
    from posterity.cli.terminal import console, plain, table

    output, shown = console(), rows[: limit or _SHOWN]
    headers = ["id", "analysis", "created (UTC)", "user", "rows", "status", "published"]
    if rows:
        output.print(table(headers, map(_cells, shown), numeric=[4]))
    else:
        output.print(plain(f"No runs{f' of `{name}`' if name else ''} in {store.location}."))
    if len(rows) > len(shown):
        output.print(f"{len(rows) - len(shown):,} earlier runs are not shown. Raise --limit.")


@click.command(epilog=example("posterity show trial@latest", "posterity show 3fa9 --json"))
@click.argument("run")
@open_option
@store_option
@json_option
def show(run: str, open_report: bool, store: "Store", as_json: bool) -> None:
    """Show a run: its id or a prefix of it, NAME@latest, NAME@3 or NAME@ALIAS."""
    from posterity.storage.registry import find_run

    found = find_run(store, run)
    document = found.document()
    if as_json:
        print_json(document)
    else:
        from posterity.cli.summary import print_summary
        from posterity.cli.terminal import console, plain

        made = document["provenance"]
        versions = f"Posterity {made['versions']['posterity']}"
        console().print(plain(f"Made {made['created']} by {made['user']}, with {versions}."))
        print_summary(document, console())
    if open_report:
        open_in_browser(store, found.id)


def _cells(row: dict[str, Any]) -> list[str]:
    created, published = row["created"][:16].replace("T", " "), ", ".join(row["published"])
    return [
        row["id"],
        row["analysis"],
        created,
        row["user"],
        f"{row['rows']:,}",
        row["status"],
        published,
    ]
