"""Tables of the data and of a model before it is fitted: the report and `check` share them."""

from collections import defaultdict
from collections.abc import Mapping

from posterity.posterior.documents import Document
from posterity.report.grid import Cell, Field, Grid, grid_of
from posterity.report.numbers import rounded, significant
from posterity.report.prose import code, counted, names, series
from posterity.report.sections import succeeded

_LEVELS_LISTED = 12


def columns_grid(data: Document) -> Grid:
    """Tabulate each column's type, missing values, and levels or moments."""
    return grid_of(
        data["columns"].items(),
        Field("Column", lambda item: item[0], numeric=False),
        Field("Type", lambda item: item[1]["type"], numeric=False),
        Field("Missing", lambda item: f"{item[1]['missing']:,}"),
        Field("Values", lambda item: _values(item[1]), numeric=False),
    )


def _values(column: Document) -> Cell:
    if column["type"] == "group":
        return Cell(counted(column["groups"], "group"))
    if column["type"] == "factor":
        levels = [f"{level} ({count:,})" for level, count in column["counts"].items()]
        rest = len(levels) - _LEVELS_LISTED
        return Cell(", ".join(levels[:_LEVELS_LISTED]) + (f" and {rest:,} more" * (rest > 0)))
    moments = ", ".join(
        f"{name} {_moment(column, name.lower())}" for name in ("mean", "SD", "median")
    )
    if not (histogram := column["histogram"]):
        return Cell(moments)
    span = f"between {histogram['low']:,.12g} and {histogram['high']:,.12g}"
    return Cell(moments, span, bars=tuple(histogram["counts"]))


def _moment(moments: Document, key: str) -> str:
    """Round to the second or third digit of the SD."""
    return (
        rounded(moments[key], moments["sd"] / 300) if moments["sd"] else significant(moments[key])
    )


def cells_grid(cells: Document) -> Grid:
    """Tabulate a response's count, and its moments or categories, in each cell of its factors."""
    rows = cells["rows"]
    fields = [_level_field(factor, at) for at, factor in enumerate(cells["factors"])]
    fields.append(Field("n", lambda row: f"{row['n']:,}"))
    if "mean" in rows[0]:
        fields += [_moment_field(heading) for heading in ("Mean", "SD", "Median")]
    categories = next((row["counts"] for row in rows if row.get("counts")), ())
    return grid_of(rows, *fields, *map(_category_field, categories))


def _level_field(factor: str, position: int) -> Field[Document]:
    return Field(factor, lambda row: row["levels"][position], numeric=False)


def _moment_field(heading: str) -> Field[Document]:
    key = heading.lower()
    return Field(heading, lambda row: "" if row[key] is None else _moment(row, key))


def _category_field(category: str) -> Field[Document]:
    def cell(row: Document) -> str:
        count = row["counts"][category] if row["counts"] else None
        return "" if count is None else f"{count:,} ({count / row['n']:.0%})"

    return Field(category, cell)


def rows_sentence(fit: Document) -> str:
    """Say how many observations a model or an ANOVA uses, and why it drops any."""
    rows = fit.get("rows", fit)
    used = f"Uses {counted(fit['n'], 'observation')}"
    if not rows["dropped"]:
        return f"{used}; none dropped."
    missing = series(f"{code(column)} ({count:,})" for column, count in rows["missing"].items())
    return f"{used}; {rows['dropped']:,} dropped for missing values in {missing}."


def _fits(document: Document) -> dict[str, Document]:
    models, anovas = succeeded(document, "models"), succeeded(document, "anova")
    named = {f"Model {name}": model["rows"] | {"n": model["n"]} for name, model in models.items()}
    return named | {f"ANOVA {name}": anova for name, anova in anovas.items()}


def drops_rows(document: Document) -> bool:
    """Tell whether any model or ANOVA drops a row."""
    return any(fit["dropped"] for fit in _fits(document).values())


def usage_grid(document: Document) -> Grid:
    """Tabulate the observations that each model and ANOVA uses and drops."""
    return grid_of(
        _fits(document).items(),
        Field("Analysis", lambda item: item[0], numeric=False),
        Field("Used", lambda item: f"{item[1]['n']:,}"),
        Field("Dropped", lambda item: f"{item[1]['dropped']:,}"),
        Field("Missing in", lambda item: series(item[1]["missing"]), numeric=False),
    )


def codings_of(model: Document) -> dict[str, Document]:
    """Return the coding of each factor in any of a model's responses."""
    responses = model["responses"].values()
    return {factor: coding for r in responses for factor, coding in r["codings"].items()}


def coding_name(coding: Document) -> str:
    """Name a kind of coding, as in "sum contrasts"."""
    kinds = {"columns": "hand-written contrasts", "comparisons": "planned comparisons"}
    return kinds.get(coding["kind"], f"{coding['kind']} contrasts")


def coding_sentence(factor: str, coding: Document) -> str:
    """Say what kind of coding a factor has, and what that assumes."""
    asked = ("centred", "orthogonal") if len(coding["columns"]) > 1 else ("centred",)
    traits = "; ".join(("" if coding[trait] else "not ") + trait for trait in asked)
    text = f"{code(factor)} is coded by {coding_name(coding)} ({traits})."
    assumed = coding["assumed_zero"]
    return f"{text} Assumed to be zero: {names(assumed)}." if assumed else text


def matrix_grid(corner: str, matrix: Document) -> Grid:
    """Tabulate a contrast or hypothesis matrix."""
    rows = zip(matrix["rows"], matrix["cells"], strict=True)
    return Grid(
        [corner, *matrix["columns"]],
        [[Cell(text) for text in (name, *cells)] for name, cells in rows],
        frozenset(range(1, len(matrix["columns"]) + 1)),
    )


def priors_grid(model: Document) -> Grid:
    """Tabulate the priors in force, each once, with the parameters that have it."""
    sharing: Mapping[tuple[str, bool], list[str]] = defaultdict(list)
    for prior in model["priors"]:
        sharing[prior["prior"], prior["stated"]].append(prior["label"])
    return grid_of(
        sharing.items(),
        Field("Parameters", lambda item: series(item[1]), numeric=False),
        Field("Prior", lambda item: item[0][0], numeric=False),
        Field("Source", lambda item: "stated" if item[0][1] else "default", numeric=False),
    )


def listed_parameters(model: Document) -> tuple[dict[str, Document], str]:
    """Return the parameters without a long run of thresholds, and a note of any left out."""
    parameters = model["parameters"]
    thresholds = {n for n, p in parameters.items() if p.get("kind") == "Intercept" and "[" in n}
    if len(thresholds) <= _LEVELS_LISTED:
        return parameters, ""
    kept = {name: summary for name, summary in parameters.items() if name not in thresholds}
    return kept, f"The {len(thresholds):,} thresholds are not listed."


def link_scale(model: Document, response: str) -> str:
    """Name the scale of a response's coefficients, unless it is the response's own."""
    described = model["responses"][response]
    if "lognormal" in described["family"]:
        return "log"
    return "" if described["link"] == "identity" else str(described["link"])


def formula_lines(model: Document) -> list[str]:
    """Return each formula with its family, then any for sigma or disc."""
    pairs = zip(model["formula"], model["family"], strict=True)
    lines = [f"{formula}    [{family}]" for formula, family in pairs]
    return lines + [f"{name} {model[name]}" for name in ("sigma", "disc") if model[name]]
