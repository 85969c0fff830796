"""Describe the data by aggregates alone: reports get forwarded, so no row or id may be in one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints
from posterity.data.rows import collapse
from posterity.data.table import Table
from posterity.design.formula import Formula, parse_formula
from posterity.posterior.documents import Document, json_safe
from posterity.spec.base import label

if TYPE_CHECKING:
    from posterity.gprior.design import AnovaDesign
    from posterity.model.model import Model

SMALLEST_CELL = 3
"""A mean and an SD of fewer observations would give their values away."""
_BINS = 16
_MOST_CELLS = 100
_MOST_CELL_TABLES = 6
_MOST_CATEGORIES = 8


def describe_data(
    table: Table, models: Mapping[str, "Model"], anovas: Mapping[str, "AnovaDesign"]
) -> Document:
    """Return the results' `data` section: each column, and each response by its factors."""
    texts = [text for model in models.values() for text in model.spec.formula]
    texts += [anova.spec.formula for anova in anovas.values()]
    formulas = [parse_formula(text) for text in dict.fromkeys(texts)]
    frame, weights = table.frame, table.observations
    groups = _group_columns(formulas)
    described: Document = json_safe(
        {
            "rows": len(frame),
            "observations": weights.sum(),
            "columns": {
                name: _column(frame[name], weights, name in groups)
                for name in frame.columns
                if name != table.counts
            },
            "cells": [
                cells
                for response, factors in _cell_tables(formulas, frame, groups)
                if (cells := _cells(frame, weights, response, factors))
            ],
        }
    )
    return described


def _group_columns(formulas: Sequence[Formula]) -> set[str]:
    """Return the columns that name groups, but not a factor such as A in `A + (1 | ID:A)`."""
    groupings = [group.by.variables for formula in formulas for group in formula.groups]
    alone = {by[0].name for by in groupings if len(by) == 1}
    return alone.union(*(formula.group_columns for formula in formulas))


def _column(column: pd.Series, weights: Ints, is_group: bool) -> Document:
    present = column.notna().to_numpy()
    missing = weights[~present].sum()
    if is_group:
        return {"type": "group", "missing": missing, "groups": column.nunique()}
    if isinstance(column.dtype, pd.CategoricalDtype):
        counts = _level_counts(column[present], weights[present])
        return {"type": "factor", "missing": missing, "levels": list(counts), "counts": counts}
    values, weights = column.to_numpy()[present], weights[present]
    numbers = {"type": "numeric", "missing": missing, **_moments(values, weights)}
    return {**numbers, "histogram": _histogram(values, weights)}


def _level_counts(column: pd.Series, weights: Ints) -> dict[str, int]:
    levels = column.cat.categories
    counts = np.bincount(column.cat.codes, weights, len(levels))
    return {level: int(count) for level, count in zip(levels, counts, strict=True)}


def _moments(values: Floats, weights: Ints) -> Document:
    n = int(weights.sum())
    if n < SMALLEST_CELL:
        return {"n": n, "mean": None, "sd": None, "median": None}
    mean = np.average(values, weights=weights)
    order = values.argsort()
    middle = np.searchsorted(weights[order].cumsum(), [(n + 1) // 2, n // 2 + 1])
    sd = math.sqrt(weights @ (values - mean) ** 2 / (n - 1))
    # The median is one more equation, which would give away the values of the smallest cell.
    median = values[order[middle]].mean() if n > SMALLEST_CELL else None
    return {"n": n, "mean": mean, "sd": sd, "median": median}


def _histogram(values: Floats, weights: Ints) -> Document | None:
    """Count the values in equal bins, between round numbers just outside their range."""
    if weights.sum() < SMALLEST_CELL or not 0 < np.ptp(values) < math.inf:
        return None
    decimals = -math.floor(math.log10(np.ptp(values) / 2))
    unit = 10.0**-decimals
    low = round(math.floor(values.min() / unit) * unit, decimals)
    high = round(math.ceil(values.max() / unit) * unit, decimals)
    edges = np.linspace(low, high, _BINS + 1)
    if (values % 1 == 0).all():
        # Bins that hold unequally many whole numbers would show false peaks and gaps.
        step = math.ceil((high - low + 1) / _BINS)
        edges = np.arange(low - 0.5, high + step, step)
    counts = np.histogram(values.clip(low, high), edges, weights=weights)[0]
    return {"low": low, "high": high, "counts": counts}


def _cell_tables(
    formulas: Sequence[Formula], frame: pd.DataFrame, groups: set[str]
) -> list[tuple[str, tuple[str, ...]]]:
    """Return each response with its factors, unless another table has all of those and more."""
    wanted = dict.fromkeys(
        (response, tuple(_factors(formula, frame, groups | {response})))
        for formula in formulas
        if formula.response
        for response in formula.response.columns
        if response not in groups
    )
    kept: list[tuple[str, tuple[str, ...]]] = []
    for response, factors in sorted(wanted, key=lambda table: -len(table[1])):
        if factors and not any(response == y and set(factors) <= set(by) for y, by in kept):
            kept.append((response, factors))
    return kept[:_MOST_CELL_TABLES]


def _factors(formula: Formula, frame: pd.DataFrame, excluded: set[str]) -> Iterator[str]:
    """Yield the formula's factors in order, as far as their cells fit in a table."""
    factors = dict.fromkeys(
        column
        for variable in formula.variables
        for column in variable.columns
        if column not in excluded
        and (variable.kind in ("factor", "mo") or frame[column].dtype == "category")
    )
    cells = 1
    for factor in factors:
        levels = frame[factor].nunique()
        if cells * levels <= _MOST_CELLS:
            cells *= levels
            yield factor


def _cells(
    frame: pd.DataFrame, weights: Ints, response: str, factors: Sequence[str]
) -> Document | None:
    complete = frame[[response, *factors]].notna().all(axis="columns").to_numpy() & (weights > 0)
    if not complete.any():
        return None
    frame, weights = frame[complete], weights[complete]
    cells, _, cell_of = collapse(frame[list(factors)], weights)
    members = pd.Series(cell_of).groupby(cell_of).indices
    rows = [
        {
            "levels": [label(level) for level in levels],
            **_cell(frame[response].iloc[members[index]], weights[members[index]]),
        }
        for index, levels in enumerate(cells.itertuples(index=False))
    ]
    return {"response": response, "factors": factors, "rows": rows}


def _cell(response: pd.Series, weights: Ints) -> Document:
    if not isinstance(response.dtype, pd.CategoricalDtype):
        return _moments(response.to_numpy(), weights)
    shown = weights.sum() >= SMALLEST_CELL and len(response.cat.categories) <= _MOST_CATEGORIES
    return {"n": weights.sum(), "counts": _level_counts(response, weights) if shown else None}
