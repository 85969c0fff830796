"""`posterity diff`."""

from typing import TYPE_CHECKING

import click

from posterity.cli.options import example, json_option, print_json, store_option

if TYPE_CHECKING:
    from posterity.storage.store import Store


@click.command(epilog=example("posterity diff trial@1 trial@latest"))
@click.argument("before", metavar="RUN")
@click.argument("after", metavar="RUN")
@store_option
@json_option
def diff(before: str, after: str, store: "Store", as_json: bool) -> None:
    """Show what changed from one run to another.

    That is rows, levels, the specification, priors, verdicts, and the estimates that moved by more
    than four Monte Carlo errors.
    """
    from posterity.cli.terminal import plain
    from posterity.report.changes import change_sentences
    from posterity.steps.changes import changes_between
    from posterity.storage.registry import find_run

    changes = changes_between(*(find_run(store, run).document() for run in (before, after)))
    if as_json:
        print_json(changes)
    else:
        click.echo("\n".join(map(plain, change_sentences(changes))))
