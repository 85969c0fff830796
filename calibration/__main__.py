"""Print the calibration table of docs/validation.md, and exit with 1 if a case is amiss."""

import sys

import click

from calibration.cases import CASES
from calibration.ranks import calibrate


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--repetitions", default=200, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(names: tuple[str, ...], repetitions: int, seed: int) -> None:
    print("| Formula | Family | Quantities | Adjusted p | Uniform | Fits not ok |")
    print("|---|---|--:|--:|---|--:|")
    as_expected = True
    for case in (CASES[name] for name in names or CASES):
        found = calibrate(case, repetitions, seed)
        as_expected &= found.uniform == (case.truth is None)
        model = "".join([f"`{case.formula}`", *(f", {k} `{v}`" for k, v in case.keys.items())])
        family = case.family + (f", {case.categories} categories" if case.categories else "")
        family += f", on data from {case.truth}" if case.truth else ""
        verdict = "yes" if found.uniform else f"no: {found.worst}"
        cells = (model.replace("|", "\\|"), family, found.quantities, f"{found.p:.2g}", verdict)
        print("|", " | ".join(map(str, (*cells, found.failed_fits))), "|", flush=True)
    sys.exit(0 if as_expected else 1)


main()
