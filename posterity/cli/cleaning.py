"""`posterity forget` and `posterity gc`."""

from typing import TYPE_CHECKING

import click

from posterity.cli.options import dry_run_option, example, json_option, print_json, store_option
from posterity.report.prose import counted

if TYPE_CHECKING:
    from posterity.storage.store import Store


@click.command(epilog=example("posterity forget 3fa9", "posterity forget trial@latest --dry-run"))
@click.argument("run")
@dry_run_option
@store_option
@json_option
def forget(run: str, dry_run: bool, store: "Store", as_json: bool) -> None:
    """Remove an unpublished run. Its data and fits stay until `posterity gc`."""
    from posterity.cli.progress import live_progress
    from posterity.steps.tracker import catch_up
    from posterity.storage.cleaning import forget_run

    run_id = forget_run(store, run, dry_run)
    if not dry_run:
        with live_progress() as progress:
            catch_up(store, progress)
    click.echo(f"{'Would forget' if dry_run else 'Forgot'} run {run_id}.", err=as_json)
    if as_json:
        print_json({"run": run_id, "dry_run": dry_run})


@click.command(epilog=example("posterity gc --dry-run"))
@dry_run_option
@store_option
@json_option
def gc(dry_run: bool, store: "Store", as_json: bool) -> None:
    """Delete the data and fits that no run refers to. Safe while analyses are running."""
    from posterity.storage.cleaning import collect_garbage

    sizes = collect_garbage(store, dry_run)
    total = sum(sizes.values())
    for key in sizes if dry_run else ():
        click.echo(key, err=as_json)
    verb = "Would delete" if dry_run else "Deleted"
    click.echo(f"{verb} {counted(len(sizes), 'artifact')} ({total / 1e6:,.1f} MB).", err=as_json)
    if as_json:
        print_json({"artifacts": list(sizes), "bytes": total, "dry_run": dry_run})
