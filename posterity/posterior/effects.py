"""Predictions, comparisons and slopes, averaged over the observed rows draw by draw."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints
from posterity.data.rows import Rows, collapse
from posterity.errors import located
from posterity.model import weighted
from posterity.model.draws import Draws
from posterity.posterior.documents import Document, records
from posterity.posterior.estimates import NEGLIGIBLE_PROBABILITY, NEGLIGIBLE_SD, estimate
from posterity.posterior.expectation import Expectation, crossing_notes
from posterity.posterior.grid import Grid, shown_categories, typed_like, used_columns
from posterity.posterior.steps import either_side
from posterity.spec.base import label
from posterity.spec.settings import SummarySpec

_VALUES_AT_ONCE = 500_000  # rows times design columns
_GROUPS = {
    "observed": "",
    "typical": ", with group effects at zero",
    "new": ", with new group effects",
}

_Sums = Callable[[pd.DataFrame, Floats, Ints], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Effect:
    """The (draws, rows) values of an effect, and the share of them with crossed thresholds."""

    grid: Grid
    draws: Floats
    chains: int
    crossings: float
    summary_spec: SummarySpec

    @cached_property
    def labels(self) -> list[Document]:
        """What each row is about: its grid point, and any contrast and category."""
        grid = self.grid
        levels = [label(level) for level in grid.levels]
        contrasts = [{"contrast": f"{levels[b]} - {levels[a]}"} for a, b in grid.pairs]
        categories = [{"category": c} for c in shown_categories(grid.response, grid.spec.scale)]
        return [
            {"at": dict(point), **contrast, **category}
            for point in grid.points
            for contrast in contrasts or [{}]
            for category in categories or [{}]
        ]

    @cached_property
    def summary(self) -> dict[str, Floats]:
        return estimate(self.draws, self.chains, self.summary_spec, self._rope)

    def rows(self) -> list[Document]:
        """Return the rows of the results document."""
        return [a | b for a, b in zip(self.labels, records(self.summary), strict=True)]

    def details(self) -> Document:
        """Return what the rows mean, and what a reader should know about them."""
        spec = self.grid.spec.model_dump(mode="json")
        return {key: spec[key] for key in ("type", "variable", "response", "scale", "groups")} | {
            "spec": spec,
            "meaning": _meaning(self.grid),
            "crossings": self.crossings,
            "notes": list(crossing_notes(self.crossings)),
        }

    @property
    def _rope(self) -> float:
        spec, response = self.grid.spec, self.grid.response
        if spec.type != "comparisons":
            return np.nan
        if response.family.support == "binary" or shown_categories(response, spec.scale):
            return NEGLIGIBLE_PROBABILITY
        return NEGLIGIBLE_SD * response.sd


def compute_effect(grid: Grid, rows: Rows, draws: Draws, spec: SummarySpec, seed: int) -> Effect:
    """Compute an effect over a model's `rows`. New group effects are drawn from `seed`."""
    asked, variable = grid.spec, str(grid.spec.variable)
    expectation = Expectation(grid.response, draws, asked.scale, asked.groups, seed)
    sums: _Sums = expectation.sums
    if asked.type == "slopes":
        sums = partial(_slope_sums, expectation, variable, _spread(rows, variable))
    values, crossings = _averages(grid, rows, sums)
    if grid.levels:
        by_level = values.reshape(len(draws), len(grid.points), len(grid.levels), -1)
        subtracted, other = np.transpose(grid.pairs)
        values = by_level[:, :, other] - by_level[:, :, subtracted]
    return Effect(grid, values.reshape(len(draws), -1), draws.chains, crossings, spec)


def check_effect(grid: Grid, rows: Rows) -> None:
    """Refuse an effect whose grid takes a transform, such as a log, outside its domain."""
    inputs_of = partial(grid.response.inputs_of, groups=False)
    variable = str(grid.spec.variable)
    for frame, _, _ in _batches(grid, rows, groups=False):
        with located("The effect cannot be computed at every grid point"):
            inputs_of(frame)
        if grid.spec.type == "slopes":
            with located(f"The slope of `{variable}` is not defined in every row"):
                for side in either_side(
                    grid.response, frame, variable, _spread(rows, variable), groups=False
                ):
                    inputs_of(side)


def _averages(grid: Grid, rows: Rows, sums: _Sums) -> tuple[Floats, float]:
    """Return the (draws, settings, values) averages over rows, and the share of crossings."""
    parts, crossed = [], 0.0
    for frame, shares, targets in _batches(grid, rows, grid.spec.groups != "typical"):
        totals, crossings = sums(frame, shares, targets)
        parts.append(totals)
        crossed += float(crossings @ shares)
    values = np.concatenate(parts, axis=1)
    return values, crossed / values.shape[1]


def _batches(grid: Grid, rows: Rows, groups: bool) -> Iterator[tuple[pd.DataFrame, Floats, Ints]]:
    """Yield the distinct rows under a few settings at a time, with their shares and settings.

    A setting is a grid point together with a level of any compared variable.
    """
    levels = [{str(grid.spec.variable): level} for level in grid.levels] or [{}]
    settings = [point | level for point in grid.points for level in levels]
    free = [name for name in used_columns(grid.response, groups) if name not in settings[0]]
    base, weights, _ = collapse(rows.cells[free], rows.weights)
    size = max(1, _VALUES_AT_ONCE // (len(weights) * (len(grid.response.design.population) + 1)))
    for start in range(0, len(settings), size):
        batch = settings[start : start + size]
        targets, places = np.divmod(np.arange(len(batch) * len(weights)), len(weights))
        frame = base.take(places).reset_index(drop=True)
        for name in batch[0]:
            values = typed_like([setting[name] for setting in batch], rows.cells[name])
            frame[name] = values.array.take(targets)
        yield frame, weights[places] / rows.n, targets


def _slope_sums(
    expectation: Expectation,
    variable: str,
    sd: float,
    frame: pd.DataFrame,
    weights: Floats,
    targets: Ints,
) -> tuple[Floats, Floats]:
    below, above = either_side(
        expectation.response, frame, variable, sd, expectation.groups != "typical"
    )
    per_unit = weights / (above[variable] - below[variable]).to_numpy()
    (low, crossings), (high, _) = (expectation.sums(f, per_unit, targets) for f in (below, above))
    return high - low, crossings


def _spread(rows: Rows, variable: str) -> float:
    values = rows.cells[variable].to_numpy(float)
    return float(weighted.sd(values, rows.weights)) or abs(float(values[0])) or 1.0


def _meaning(grid: Grid) -> str:
    spec, response = grid.spec, grid.response
    quantity = f"expected {response.name}"
    if response.family.support == "binary":
        quantity = f"probability that {response.name} is {response.categories[1]}"
    elif shown_categories(response, spec.scale):
        relation = "in" if spec.scale == "category" else "at or below"
        quantity = f"probability that {response.name} is {relation} each category"
    subject = {
        "predictions": f"The {quantity}",
        "comparisons": f"The difference that {spec.variable} makes to the {quantity}",
        "slopes": f"The change in the {quantity} for each unit of {spec.variable}",
    }[spec.type]
    groups = _GROUPS[spec.groups] if response.layout.groups else ""
    return f"{subject}, averaged over the observed rows{groups}."
