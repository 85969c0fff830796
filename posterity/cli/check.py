"""`posterity check`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from posterity.cli.options import example, json_option, print_json, store_option

if TYPE_CHECKING:
    from posterity.storage.store import Store


@click.command(epilog=example("posterity check trial.toml"))
@click.argument("file", type=Path)
@store_option
@json_option
def check(file: Path, store: "Store", as_json: bool) -> None:
    """Show the data, contrasts, coefficients and priors of an analysis. Fits nothing."""
    from posterity.steps.description import describe
    from posterity.steps.plan import plan_file

    document = describe(plan_file(file, store))
    if as_json:
        print_json(document)
    else:
        from posterity.cli.inspection import print_check
        from posterity.cli.terminal import console

        print_check(document, console())
