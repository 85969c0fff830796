"""Measure the named sections, or all, and write their tables into docs/performance.md.

Leave the machine otherwise idle. The peers are installed into Posterity's cache on first use.
"""

import click

from benchmarks import anova, commands, first_use, fits, scaling
from benchmarks.tables import publish

SECTIONS = {
    "fits": fits.measure,
    "large": fits.measure_large,
    "anova": anova.measure,
    "scaling": scaling.measure,
    "questions": scaling.measure_questions,
    "commands": commands.measure,
    "first-use": first_use.measure,
}


@click.command(help=__doc__)
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(sections: tuple[str, ...]) -> None:
    for section in sections or SECTIONS:
        text = SECTIONS[section]()
        publish(section, text)
        print(text, flush=True)


main()
