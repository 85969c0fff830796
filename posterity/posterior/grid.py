"""What an effect asks of a model: its response, its grid and the levels that it compares."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd

from posterity.design.levels import is_factor
from posterity.errors import InputError, located, suggestion
from posterity.limits import GRID_POINTS
from posterity.model import weighted
from posterity.model.model import Model
from posterity.model.response import Response
from posterity.spec.base import label
from posterity.spec.models import EffectSpec

Value = str | float
Point = dict[str, Value]

_FEW_VALUES = 5


@dataclass(frozen=True)
class Grid:
    """`spec` has its response and scale filled in. `levels` are those of a compared variable."""

    spec: EffectSpec
    response: Response
    points: tuple[Point, ...]
    levels: tuple[Value, ...]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The places in `levels` of each comparison's subtracted level and its other one."""
        places = range(len(self.levels))
        if self.spec.pairs == "all":
            return list(combinations(places, 2))
        if self.spec.pairs == "sequential":
            return list(pairwise(places))
        return [(0, place) for place in places[1:]]


def lay_grid(model: Model, spec: EffectSpec) -> Grid:
    """Resolve an effect against a model, or refuse it."""
    response = model.response(spec.response)
    scale = resolve_scale(response, spec.scale)
    axes = {}
    for name in dict.fromkeys((*spec.by, *spec.at)):
        with located("at" if name in spec.at else "by"):
            axes[name] = _values(model, response, name, spec.at.get(name))
    levels: tuple[Value, ...] = ()
    if spec.variable is not None:
        with located("variable"):
            levels = _variable_levels(model, response, spec, spec.variable)
    if levels:
        axes.pop(str(spec.variable), None)
    pairs = math.comb(len(levels), 2) if spec.pairs == "all" else len(levels) - 1
    size = math.prod(map(len, axes.values())) * max(pairs, 1)
    GRID_POINTS.check(size * max(len(shown_categories(response, scale)), 1), "The effect")
    points = tuple(dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    resolved = spec.model_copy(update={"response": response.name, "scale": scale})
    return Grid(resolved, response, points, levels)


def resolve_scale(response: Response, scale: str | None) -> str | None:
    """Return an ordinal response's scale, by default its categories. Other responses have none."""
    if response.family.ordinal:
        return scale or "category"
    if scale not in (None, "mean"):
        raise InputError(
            f'`scale = "{scale}"` needs an ordinal family, and `{response.name}` is '
            f"{response.family.name}. Remove it."
        )
    return None


def shown_categories(response: Response, scale: str | None) -> tuple[str, ...]:
    """Return the categories that each get a result."""
    return response.categories if scale in ("category", "cumulative") else ()


def used_columns(response: Response, groups: bool = True) -> list[str]:
    """Return the columns that predictions need, with or without those that only name groups."""
    return [name for name in response.predictors if groups or name not in response.group_columns]


def typed_like(values: Sequence[Value], column: pd.Series) -> pd.Series:
    """Return grid values as a column of the same kind as `column`."""
    return pd.Series(values if is_factor(column) else list(map(float, values)), dtype=column.dtype)


def _variable_levels(
    model: Model, response: Response, spec: EffectSpec, name: str
) -> tuple[Value, ...]:
    levels = _values(model, response, name, spec.at.get(name))
    if spec.type == "slopes":
        if _levels(response, name, model.rows.cells[name]):
            raise InputError(f"`{name}` has levels, so no slope. Ask for `comparisons` instead.")
        return ()
    if name in spec.by:
        raise InputError(f"`{name}` cannot be both compared and held fixed. Remove it from `by`.")
    if len(levels) < 2:
        raise InputError(f"A comparison needs two values of `{name}` or more. List them in `at`.")
    return levels


def _values(
    model: Model, response: Response, name: str, given: Sequence[Value] | None
) -> tuple[Value, ...]:
    """Return a column's values in the grid: a factor's as text, and else numbers."""
    if name not in (columns := used_columns(response)):
        raise InputError(
            f"`{name}` is not a predictor of `{response.name}`. {suggestion(name, columns)}"
        )
    column = model.rows.cells[name]
    levels = _levels(response, name, column)
    if levels:
        chosen = dict.fromkeys(_level(value, name, levels) for value in given or ()) or levels
        is_mo = any(v.kind == "mo" and v.columns == (name,) for v in response.formula.variables)
        return tuple(map(float, chosen) if is_mo and not is_factor(column) else chosen)
    if given:
        return tuple(dict.fromkeys(_number(value, name) for value in given))
    values = column.to_numpy(float)
    if len(distinct := np.unique(values)) <= _FEW_VALUES:
        return tuple(distinct.tolist())
    mean, sd = (float(of(values, model.rows.weights)) for of in (weighted.mean, weighted.sd))
    return (mean - sd, mean, mean + sd)


def _levels(response: Response, name: str, column: pd.Series) -> tuple[str, ...]:
    """Return the levels of a column that serves as a factor or names groups, and else none."""
    if is_factor(column):
        return tuple(column.cat.categories)
    if name in response.group_columns:
        return tuple(map(label, np.unique(column).tolist()))
    return response.levels.get(name, ())


def _level(value: Value, name: str, levels: Sequence[str]) -> str:
    if (written := label(value)) in levels:
        return written
    for level in levels:
        with suppress(ValueError):
            if float(level) == float(value):
                return level
    raise InputError(f"`{name}` has no level `{written}`. {suggestion(written, levels)}")


def _number(value: Value, name: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(value)):
            return number
    raise InputError(f"`{name}` is numeric, and `{value}` is not a number.")
