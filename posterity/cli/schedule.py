"""`posterity schedule`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from posterity.cli.options import example, json_option, print_json, store_option
from posterity.errors import InputError, located

if TYPE_CHECKING:
    from posterity.spec.analysis import Analysis
    from posterity.storage.encoding import Document
    from posterity.storage.store import Store


@click.command(
    epilog=example("posterity schedule trial.toml", "posterity schedule trial.toml --remove")
)
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--remove", is_flag=True, help="Delete the schedule. Its runs stay in the store.")
@click.option(
    "--shared-disk", is_flag=True, help="The workers see this machine's files at the same paths."
)
@store_option
@json_option
def schedule(file: Path, remove: bool, shared_disk: bool, store: "Store", as_json: bool) -> None:
    """Rerun an analysis at the times in its [schedule] table.

    The specification is frozen as it is now. After editing FILE, schedule it again.
    """
    from posterity.flows.embedded import service_environment
    from posterity.spec.reading import read_analysis

    analysis = read_analysis(file)
    # Prefect reads its settings when it is imported, which must therefore happen in here.
    with service_environment(store), located(str(file)):
        if remove:
            outcome, words = _remove(analysis.name, store)
        else:
            outcome, words = _create(analysis, file.absolute().parent, store, shared_disk)
    click.echo(words, err=as_json)
    if as_json:
        print_json(outcome)


def _create(
    analysis: "Analysis", folder: Path, store: "Store", shared_disk: bool
) -> tuple["Document", str]:
    from posterity.steps.plan import read_plan
    from posterity.steps.reach import check_reach

    if not (when := analysis.schedule):
        raise InputError(
            'It has no [schedule] table. Add one, with a line like cron = "0 6 * * 1".'
        )
    check_reach(analysis.data, store, _required_server(), shared_disk)
    read_plan(analysis, folder, store)

    from posterity.flows.deployments import deploy

    outcome = deploy(analysis, when, store, folder)
    words = f"Scheduled {analysis.name} for `{when.cron}` ({when.timezone})."
    return outcome, words if outcome["worker_ready"] else f"{words} No worker has reported in yet."


def _remove(name: str, store: "Store") -> tuple["Document", str]:
    _required_server()

    from posterity.flows.deployments import remove

    remove(name, store)
    return {"name": name, "removed": True}, f"Removed the schedule of {name}."


def _required_server() -> str:
    if address := os.environ.get("PREFECT_API_URL"):
        return address
    raise InputError(
        "A schedule needs a Prefect server and a worker that keep running. Start `posterity up` "
        "for this store, or set PREFECT_API_URL to your team's server."
    )
