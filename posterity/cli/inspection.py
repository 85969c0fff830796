"""What `check` shows: the data, and each model as it would be fitted."""

from collections.abc import Iterator

from rich.console import Console, RenderableType

from posterity.cli.terminal import grid_table, print_block, styled
from posterity.posterior.documents import Document
from posterity.report import data_grids
from posterity.report.grid import Field, grid_of
from posterity.report.prose import counted


def print_check(document: Document, console: Console) -> None:
    """Show the columns, then each model's rows, codings, coefficients and priors."""
    data = document["data"]
    sections = {f"Data: {counted(data['rows'], 'row')}": _data(data)}
    sections |= {f"Model {name}": _model(model) for name, model in document["models"].items()}
    sections |= {f"ANOVA {name}": _anova(anova) for name, anova in document["anova"].items()}
    for heading, blocks in sections.items():
        console.print(styled(heading, "bold cyan"))
        for block in blocks:
            print_block(console, block, indent=2)
            console.print()
    console.print(styled("No mistakes found. Nothing was fitted.", "green"))


def _data(data: Document) -> Iterator[RenderableType]:
    yield grid_table(data_grids.columns_grid(data))


def _model(model: Document) -> Iterator[RenderableType]:
    yield styled("\n".join([*data_grids.formula_lines(model), data_grids.rows_sentence(model)]))
    yield from _notes(model)
    for factor, coding in data_grids.codings_of(model).items():
        yield styled(data_grids.coding_sentence(factor, coding))
        for title, key in (
            ("Contrast matrix", "contrast_matrix"),
            ("Hypothesis matrix", "hypothesis_matrix"),
        ):
            if coding[key]:
                yield grid_table(data_grids.matrix_grid(title, coding[key]))
    parameters, note = data_grids.listed_parameters(model)
    yield grid_table(
        grid_of(
            parameters.items(),
            Field("Parameter", lambda item: item[0], numeric=False),
            Field("Meaning", lambda item: item[1]["meaning"], numeric=False),
            note=note,
        )
    )
    yield grid_table(data_grids.priors_grid(model))


def _anova(anova: Document) -> Iterator[RenderableType]:
    yield styled(f"{anova['formula']}\n{data_grids.rows_sentence(anova)}")
    yield from _notes(anova)


def _notes(part: Document) -> Iterator[RenderableType]:
    return (styled(f"Note: {note}", "yellow") for note in part["notes"])
