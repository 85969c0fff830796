"""`posterity reproduce`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from posterity.cli.options import example, json_option, print_json, store_option

if TYPE_CHECKING:
    from posterity.storage.store import Store


@click.command(epilog=example("posterity reproduce trial@final"))
@click.argument("run")
@store_option
@json_option
def reproduce(run: str, store: "Store", as_json: bool) -> None:
    """Refit a run from its stored data and specification, without the cache.

    The status is 1 unless every estimate is within four Monte Carlo errors of the stored one.
    """
    from posterity.cli.progress import live_progress
    from posterity.cli.terminal import plain
    from posterity.steps.reproduction import reproduce_run
    from posterity.storage.registry import find_run

    found = find_run(store, run)
    with live_progress() as progress:
        verdict = reproduce_run(found, progress)
    click.echo(plain("\n".join(_lines(verdict))), err=as_json)
    if as_json:
        print_json(verdict)
    sys.exit(0 if verdict["reproduced"] else 1)


def _lines(verdict: dict[str, Any]) -> list[str]:
    from posterity.report.numbers import estimate

    within = verdict["compared"] - len(verdict["moved"])
    return [
        f"Run {verdict['run']} {'is' if verdict['reproduced'] else 'is not'} reproduced: "
        f"{within:,} of {verdict['compared'] + len(verdict['absent']):,} estimates are within four "
        "Monte Carlo errors.",
        *(
            f"  {row['model']}, {row['name']}: was {estimate(row['before'])}, "
            f"now {estimate(row['after'])}"
            for row in verdict["moved"]
        ),
        *(f"  {row['model']}, {row['name']}: no longer estimated" for row in verdict["absent"]),
        *(
            f"  {name} was {versions['before']} then, and is {versions['after']} now."
            for name, versions in verdict["versions"].items()
        ),
    ]
