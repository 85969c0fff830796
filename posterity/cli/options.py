"""What the commands share: `--store`, `--json` and the examples in their help."""

import json
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from posterity.storage.store import Store


def _open_store(_context: click.Context, _option: click.Parameter, location: str | None) -> "Store":
    from posterity.storage.store import Store

    return Store(location)


store_option = click.option(
    "--store",
    metavar="DIR_OR_URL",
    callback=_open_store,
    help="A directory or an s3:// address.  [default: $POSTERITY_STORE, or .posterity]",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document, and all else to stderr."
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Say what would be removed, and remove nothing."
)


def example(*commands: str) -> str:
    """Return a help epilog whose lines click leaves as they are."""
    return "\b\nExample:\n" + "\n".join(f"  {command}" for command in commands)


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2, default=str))
