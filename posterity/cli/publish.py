"""`posterity publish`."""

from typing import TYPE_CHECKING

import click

from posterity.cli.options import example, json_option, print_json, store_option

if TYPE_CHECKING:
    from posterity.storage.store import Store


@click.command(
    epilog=example(
        "posterity publish trial@latest --alias final", "posterity publish 3fa9 --to s3://lab/store"
    )
)
@click.argument("run")
@click.option("--alias", metavar="NAME", help="Also let ANALYSIS@NAME stand for this version.")
@click.option("--to", metavar="STORE", help="Copy the run to this store, and publish it there.")
@store_option
@json_option
def publish(run: str, alias: str | None, to: str | None, store: "Store", as_json: bool) -> None:
    """Register a run as a new version of its analysis, in the store and in MLflow."""
    from posterity.cli.progress import live_progress
    from posterity.steps.publishing import publish_run
    from posterity.steps.tracker import catch_up
    from posterity.storage.registry import find_run
    from posterity.storage.store import Store

    target = Store(to) if to else store
    found = find_run(store, run)
    version = publish_run(found, target, alias)
    with live_progress() as progress:
        catch_up(target, progress)
    names = " and ".join(f"{found.name}@{label}" for label in (version, alias) if label)
    click.echo(f"Published run {found.id} as {names} in {target.location}.", err=as_json)
    if as_json:
        published = {"name": found.name, "version": version, "alias": alias, "run": found.id}
        print_json({**published, "store": target.location})
