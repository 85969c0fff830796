"""The `posterity` command."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from types import FrameType

import click

from posterity import __version__
from posterity.errors import PosterityError

# Each command's module, in the order that the help lists them.
_HOMES = {
    "init": "init",
    "check": "check",
    "run": "run",
    "runs": "history",
    "show": "history",
    "diff": "diff",
    "sql": "sql",
    "publish": "publish",
    "reproduce": "reproduce",
    "schedule": "schedule",
    "up": "up",
    "forget": "cleaning",
    "gc": "cleaning",
}


class Interrupted(KeyboardInterrupt):
    """A signal to stop, which unwinds the command just as Ctrl-C does."""

    def __init__(self, number: int) -> None:
        self.number = number


class Commands(click.Group):
    """Imports a command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _HOMES:
            return None
        command: click.Command = getattr(
            import_module(f"posterity.cli.{_HOMES[cmd_name]}"), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pager or `head` has seen enough.
        except (PosterityError, OSError) as error:
            from posterity.cli.terminal import plain

            click.echo(f"Error: {plain(error)}", err=True)
            ctx.exit(error.exit_status if isinstance(error, PosterityError) else 1)
        except KeyboardInterrupt as stop:
            click.echo("Interrupted.", err=True)
            sys.stdout.flush()
            # Everything is cleaned up by now. A normal exit would wait for threads still computing.
            os._exit(128 + (stop.number if isinstance(stop, Interrupted) else signal.SIGINT))


@click.group(
    cls=Commands,
    context_settings={"max_content_width": 100, "help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 done; 1 failed; 2 bad input; 3 done, but diagnostics failed.",
)
@click.version_option(__version__, prog_name="posterity")
def posterity() -> None:
    """Fit, check, compare and report the Bayesian models of an analysis file."""


def main() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    # Imports make many objects and little garbage. Looking for it takes a fifth of a quick command,
    # partly at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    posterity()


def _interrupt(number: int, _frame: FrameType | None) -> None:
    raise Interrupted(number)
