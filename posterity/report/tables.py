"""The report's tables as CSV, with every estimate unrounded."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction

from posterity.plots.notation import setting, terms_label
from posterity.posterior.documents import Document
from posterity.report.data_grids import codings_of
from posterity.report.sections import succeeded

# A spreadsheet would run such a cell as a formula, unless it is a plain negative number.
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")


def csv_tables(document: Document) -> dict[str, str]:
    """Return the text of each table that has rows, by file name."""
    models, anovas = succeeded(document, "models"), succeeded(document, "anova")
    comparisons = succeeded(document, "comparisons")
    tables = {
        "data_columns": _named("column", document["data"]["columns"]),
        "data_cells": _cells(document["data"]),
        "models": _named("model", {name: _overview(model) for name, model in models.items()}),
        "contrasts": _within("model", {name: _contrasts(model) for name, model in models.items()}),
        "priors": _within("model", {name: model["priors"] for name, model in models.items()}),
        "parameters": _keyed("model", models, "parameters", "parameter"),
        "ratios": _keyed("model", models, "ratios", "parameter"),
        "hypotheses": _keyed("model", models, "hypotheses", "hypothesis"),
        "effects": _within("model", {name: _effects(model) for name, model in models.items()}),
        "comparisons": _keyed("response", comparisons, "models", "model"),
        "anova_models": _within("anova", {name: _terms(a["models"]) for name, a in anovas.items()}),
        "anova_inclusion": _keyed("anova", anovas, "inclusion", "term"),
        "anova_parameters": _keyed("anova", anovas, "parameters", "parameter"),
        "anova_classical": _within("anova", {name: a["classical"] for name, a in anovas.items()}),
    }
    return {f"{name}.csv": _csv(rows) for name, table in tables.items() if (rows := list(table))}


def _named(column: str, rows: dict[str, Document]) -> Iterator[Document]:
    return ({column: name, **row} for name, row in rows.items())


def _within(column: str, tables: dict[str, Iterable[Document]]) -> Iterator[Document]:
    return ({column: name, **row} for name, rows in tables.items() for row in rows)


def _keyed(owner: str, parts: dict[str, Document], key: str, column: str) -> Iterator[Document]:
    return _within(owner, {name: _named(column, part[key]) for name, part in parts.items()})


def _terms(models: list[Document]) -> Iterator[Document]:
    return ({**model, "terms": terms_label(model["terms"])} for model in models)


def _cells(data: Document) -> Iterator[Document]:
    for table in data["cells"]:
        for row in table["rows"]:
            cell = setting(dict(zip(table["factors"], row["levels"], strict=True)))
            counts = {f"n: {level}": n for level, n in (row.get("counts") or {}).items()}
            yield {"response": table["response"], "cell": cell, **row, **counts}


def _overview(model: Document) -> Document:
    return {
        "formula": "; ".join(model["formula"]),
        "family": "; ".join(model["family"]),
        "n": model["n"],
        "dropped": model["rows"]["dropped"],
        **model["diagnostics"],
        **{
            f"{name}_{key}": model[name][key]
            for name in ("loo", "waic")
            for key in ("elpd", "se", "p")
        },
        "max_k": model["loo"]["max_k"],
        **{key: model[key] for key in ("log_marginal", "log_marginal_error") if key in model},
    }


def _contrasts(model: Document) -> Iterator[Document]:
    for factor, coding in codings_of(model).items():
        if matrix := coding["contrast_matrix"]:
            for level, cells in zip(matrix["rows"], matrix["cells"], strict=True):
                for column, text in zip(matrix["columns"], cells, strict=True):
                    # As a number, since a spreadsheet reads 1/3 as a date.
                    value = float(Fraction(text))
                    yield {"factor": factor, "level": level, "contrast": column, "value": value}


def _effects(model: Document) -> Iterator[Document]:
    for name, rows in model["effects"].items():
        for row in rows:
            labels = {key: row.get(key) for key in ("contrast", "category")}
            yield {"effect": name, **labels, **row, "at": setting(row["at"])}


def _csv(rows: list[Document]) -> str:
    """Write the rows' plain values. Their nested ones have tables of their own, or none."""
    columns = list(
        dict.fromkeys(
            key
            for row in rows
            for key, value in row.items()
            if isinstance(value, str | int | float)
        )
    )
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
