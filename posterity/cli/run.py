"""`posterity run`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from posterity.cli.browser import open_in_browser, open_option
from posterity.cli.options import example, json_option, print_json, store_option

if TYPE_CHECKING:
    from posterity.storage.store import Store


@click.command(epilog=example("posterity run trial.toml --open", "posterity run *.toml --json"))
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=Path)
@open_option
@click.option("--dask", metavar="ADDRESS", help="Send the fits to this Dask scheduler.")
@store_option
@json_option
def run(
    files: tuple[Path, ...], open_report: bool, dask: str | None, store: "Store", as_json: bool
) -> None:
    """Fit, check and compare the models of each analysis file, and write its report."""
    from posterity.cli.progress import live_progress
    from posterity.cli.summary import print_summary
    from posterity.cli.terminal import console
    from posterity.flows.api import run_plans
    from posterity.steps.plan import plan_file

    plans = [plan_file(file, store) for file in files]
    with live_progress() as progress:
        documents = run_plans(plans, dask, progress)
    for document in documents:
        print_summary(document, console(stderr=as_json))
        if open_report:
            open_in_browser(store, document["run"]["id"])
    if as_json:
        print_json(documents[0] if len(documents) == 1 else documents)
    statuses = {document["run"]["status"] for document in documents}
    sys.exit(1 if "failed" in statuses else 3 if "unreliable" in statuses else 0)
