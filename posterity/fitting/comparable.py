"""Which models can be compared, and on which observations."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from posterity.arrays import Ints
from posterity.data.rows import collapse
from posterity.errors import InputError, listed, located
from posterity.model.building import build_model
from posterity.model.model import Model
from posterity.model.response import Response


def comparison_groups(models: Mapping[str, Model]) -> dict[str, list[str]]:
    """Return the names of the models to rank together, for each response that has several."""
    groups = defaultdict(list)
    for name, model in models.items():
        groups[response_label(model), _measure(model)].append(name)
    measures = Counter(response for response, _ in groups)
    return {
        response if measures[response] == 1 else f"{response} ({measure})": names
        for (response, measure), names in groups.items()
        if len(names) > 1
    }


def on_common_rows(models: Mapping[str, Model]) -> dict[str, Model]:
    """Rebuild models of one table on the rows that all use. One that uses no others is kept."""
    common = reduce(pd.Index.intersection, (model.rows.cell_of.index for model in models.values()))
    if common.empty:
        raise InputError(
            f"No row is complete for all of {listed(models)}, so they cannot be compared."
        )
    rebuilt = dict(models)
    for name, model in models.items():
        if len(model.rows.cell_of) > len(common):
            table = replace(model.table, frame=model.table.frame.loc[common])
            with located(f"`{name}` on the rows that it shares with the other models"):
                rebuilt[name] = build_model(model.spec, table, model.factors)
    return rebuilt


def response_label(model: Model) -> str:
    """Return the responses' names, such as "y", "log(y)" or "M, Y"."""
    return ", ".join(response.name for response in _in_order(model))


def check_comparable(models: Mapping[str, Model]) -> None:
    """Refuse models whose likelihoods are not of the same observations on the same scale."""
    (first_name, first), *others = models.items()
    for name, model in others:
        pair = f"`{first_name}` and `{name}`"
        if response_label(model) != response_label(first):
            raise InputError(
                f"{pair} model different responses, `{response_label(first)}` and "
                f"`{response_label(model)}`, so their likelihoods are not comparable. "
                "To compare a logged response with a raw one, use the lognormal family."
            )
        if _measure(model) != _measure(first):
            raise InputError(
                f"{pair} cannot be compared, as one gives a density and the other a probability. "
                "Compare continuous families with each other, and discrete ones with each other."
            )
        if not _same_observations(first, model):
            raise InputError(
                f"{pair} were fitted to different rows ({first.rows.n:,} and {model.rows.n:,} "
                "observations). Fit both to one table, without the rows that either must drop."
            )


def joint_cells(models: Mapping[str, Model]) -> tuple[Ints, Ints]:
    """Group the observations that no model tells apart.

    Return each group's cell in each model, as (groups, models), and its number of observations.
    """
    rows = [model.rows for model in models.values()]
    cells = pd.DataFrame(np.column_stack([each.cell_of for each in rows]))
    distinct, weights, _ = collapse(cells, rows[0].counts)
    return distinct.to_numpy(np.int64), weights


def _in_order(model: Model) -> list[Response]:
    return sorted(model.responses, key=lambda response: response.name)


def _measure(model: Model) -> str:
    kinds = ["continuous" if r.family.continuous else "discrete" for r in _in_order(model)]
    return ", ".join(kinds if len(set(kinds)) > 1 else kinds[:1])


def _same_observations(first: Model, second: Model) -> bool:
    """Whether two models use the same rows, in one order, with the same responses.

    Row numbers tell if the tables are equally long. If not, one may have lost the other's dropped
    rows beforehand, and only the values can tell.
    """
    if not np.array_equal(first.rows.counts, second.rows.counts):
        return False
    if len(first.table.frame) == len(second.table.frame):
        if not first.rows.cell_of.index.equals(second.rows.cell_of.index):
            return False
        variables = filter(None, (response.formula.response for response in first.responses))
        columns = {column for variable in variables for column in variable.columns}
    else:
        columns = {*first.rows.cells} & {*second.rows.cells}
    return all(np.array_equal(_used(first, c), _used(second, c)) for c in columns)


def _used(model: Model, column: str) -> np.ndarray:
    """Return a column's value in each used row: as numbers if it holds only those, else as text."""
    values = model.rows.cells[column].astype(object)
    numbers = pd.to_numeric(values, errors="coerce")
    return (values if numbers.isna().any() else numbers).to_numpy()[model.rows.cell_of.to_numpy()]
