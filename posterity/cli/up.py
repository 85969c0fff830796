"""`posterity up`."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from posterity.cli.options import example, store_option

if TYPE_CHECKING:
    from posterity.storage.store import Store

_PORT = click.IntRange(1, 65535)


@click.command(epilog=example("posterity up", "posterity schedule trial.toml   # in another shell"))
@store_option
@click.option("--prefect-port", type=_PORT, metavar="PORT", help="[default: 4200, if it is free]")
@click.option("--mlflow-port", type=_PORT, metavar="PORT", help="[default: 5000, if it is free]")
def up(store: "Store", prefect_port: int | None, mlflow_port: int | None) -> None:
    """Run Prefect, MLflow and a worker on this machine.

    Until it is interrupted, the other commands use them for this store, and schedules fire.
    """
    from posterity.flows.local import USER, local_services
    from posterity.steps.services import settings_file

    click.echo(f"Starting the services for {store.location}", err=True)
    with local_services(store, prefect_port, mlflow_port) as services, suppress(KeyboardInterrupt):
        click.echo(
            f"Prefect  {services.prefect}\n"
            f"MLflow   {services.mlflow}\n"
            f"Sign in as `{USER}`, with the password in {settings_file(store)}\n"
            "Press Ctrl-C to stop."
        )
        services.watch()
    click.echo("Stopped.", err=True)
