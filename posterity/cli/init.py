"""`posterity init`: a first analysis file."""

import shlex
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import click

from posterity.cli.options import example
from posterity.errors import InputError, PosterityError, suggestion

_EXAMPLES = files("posterity.examples")
_EXAMPLE_NAMES = sorted(
    file.name.removesuffix(".toml") for file in _EXAMPLES.iterdir() if file.name.endswith(".toml")
)


@click.command(epilog=example("posterity init visits.csv", "posterity init --example trial"))
@click.argument("data", required=False)
@click.option("--example", "name", metavar="NAME", help=f"One of {', '.join(_EXAMPLE_NAMES)}.")
@click.option("--missing", metavar="CODE", multiple=True, help="A code for missing. Repeatable.")
@click.option("--delimiter", help="The character between a text file's cells.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.")
@click.option("--header-row", type=int, help="The line or row of the column names, from 1.")
@click.option("--encoding", help="A text file's encoding, if not UTF-8.")
@click.option("--sheet", help="A workbook's sheet.")
@click.option("--table", help="A database's table or view.")
def init(data: str | None, name: str | None, **reading: Any) -> None:
    """Write a commented analysis file for DATA, or a worked example with its data.

    Files go in the working directory, and none is ever overwritten.
    """
    if name is not None and data is None:
        contents = _example(name)
    elif data is not None and name is None:
        contents = _drafted({"source": data, **reading})
    else:
        raise click.UsageError("Give either DATA or --example NAME.")
    _write_new(contents)
    analysis = shlex.quote(next(iter(contents)))
    click.echo(f"Wrote {' and '.join(contents)}. Next:")
    click.echo(f"  posterity check {analysis}\n  posterity run {analysis}")


def _example(name: str) -> dict[str, bytes]:
    if name not in _EXAMPLE_NAMES:
        raise InputError(f"There is no example `{name}`. {suggestion(name, _EXAMPLE_NAMES)}")
    return {file: (_EXAMPLES / file).read_bytes() for file in (f"{name}.toml", f"{name}.csv")}


def _drafted(keys: Mapping[str, Any]) -> dict[str, bytes]:
    # Imported here, so that `--help` and `--example` need no pandas.
    from posterity.cli.drafting import analysis_name, draft
    from posterity.spec.reading import validated
    from posterity.spec.source import DataSpec

    data = validated(DataSpec, keys)
    name = analysis_name(data)
    try:
        return {f"{name}.toml": draft(name, data).encode()}
    except InputError as error:
        advice = " `init` takes such keys as options: see --help." if "[data]" in str(error) else ""
        raise InputError(f"{error}{advice}") from None


def _write_new(contents: Mapping[str, bytes]) -> None:
    """Write all the files or none."""
    written: list[Path] = []
    try:
        for name, content in contents.items():
            with Path(name).open("xb") as file:
                written.append(Path(name))
                file.write(content)
    except OSError as error:
        for path in written:
            path.unlink()
        if isinstance(error, FileExistsError):
            raise InputError(f"{name} exists already. Move it, or use another folder.") from None
        raise PosterityError(f"{name} could not be written: {error.strerror}.") from None
