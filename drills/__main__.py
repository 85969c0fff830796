"""Stage each failure, and print a Markdown table of what happened."""

import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from drills import disks, signals
from drills.bench import Bench, DrillError
from drills.first_use import first_use

DRILLS: dict[str, Callable[[Bench], str]] = {
    "kill": signals.kill_at_seeded_moments,
    "first-use": first_use,
    "interrupt": signals.interrupt,
    "crash": signals.crash_samplers,
    "full-disk": disks.full_disk,
    "read-only": disks.read_only_store,
    "damage": disks.damaged_artifacts,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(DRILLS))
def main(names: tuple[str, ...]) -> None:
    """Run the named drills, or all. The exit status is 0 only if each ran and passed."""
    # A background job ignores Ctrl-C, and would pass that on to the runs that it starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    click.echo("| Drill | Result | Seconds |\n|---|---|---|")
    with TemporaryDirectory(prefix="posterity-drill-") as folder:
        bench = Bench(Path(folder))
        passed = [_report(name, bench) for name in names or DRILLS]
    sys.exit(not all(passed))


def _report(name: str, bench: Bench) -> bool:
    began, passed = time.monotonic(), False
    try:
        result, passed = DRILLS[name](bench), True
    except DrillError as error:
        result = f"FAILED. {error}"
    except disks.UnavailableError as error:
        result = f"NOT RUN. {error}"
    click.echo(f"| `{name}` | {result} | {time.monotonic() - began:.0f} |")
    return passed


main()
