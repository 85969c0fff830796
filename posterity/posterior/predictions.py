"""Predictions row by row: fitted values, predictive draws, residuals and replicated data."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints
from posterity.data.rows import Rows, collapse
from posterity.model.distributions import Distribution
from posterity.model.draws import Draws
from posterity.model.ordinal import Ordinal
from posterity.model.response import Response
from posterity.posterior.expectation import Expectation
from posterity.posterior.summary import summarise
from posterity.spec.settings import SummarySpec

PREDICTION = ("mean", "sd", "lower", "upper", "median")


@dataclass(frozen=True)
class Prediction:
    """Values with a column for each row, or for each row's categories in turn."""

    values: Floats
    crossings: float


@dataclass(frozen=True)
class Replicates:
    """(m,) observations, as their cells and values, and (count, m) values simulated for them."""

    cells: Ints
    observed: Floats
    simulated: Floats


def predict_rows(
    expectation: Expectation, frame: pd.DataFrame, outcomes: bool, spec: SummarySpec | None
) -> Prediction:
    """Predict expected values or, with `outcomes`, new observations.

    The values are the PREDICTION columns of their summary under `spec`, or without one the draws.
    Equal rows share their expected values, but each has outcomes of its own.
    """
    places = np.arange(len(frame))
    if not outcomes:
        frame, _, places = collapse(frame, np.ones(len(frame), dtype=np.int64))
    parts, crossed = [], np.zeros(len(frame))
    for rows, distribution, values in _predictions(expectation, frame, outcomes):
        if spec is not None:
            summary = summarise(values, spec)
            values = np.array([summary[column] for column in PREDICTION])
        parts.append(values.reshape(len(values), rows.stop - rows.start, -1))
        if isinstance(distribution, Ordinal):
            crossed[rows] = distribution.crossings().mean(axis=0)
    joined = np.concatenate(parts, axis=1)[:, places]
    return Prediction(joined.reshape(len(joined), -1), float(crossed[places].mean()))


def residual_table(response: Response, rows: Rows, draws: Draws) -> pd.DataFrame:
    """Return each used row's observed value, posterior mean fitted value and their difference."""
    fitted = np.concatenate([d.mean().mean(axis=0) for _, d in response.distributions(draws)])
    observed = values_of(response, response.y)
    cells = rows.cell_of.to_numpy()
    columns = {"observed": observed, "fitted": fitted, "residual": observed - fitted}
    return pd.DataFrame({k: v[cells] for k, v in columns.items()}, index=rows.cell_of.index)


def replicate(response: Response, rows: Rows, draws: Draws, most: int, seed: int) -> Replicates:
    """Simulate a data set for each draw, over a random `most` observations if there are more."""
    rng = _noise(seed)
    chosen = np.sort(rng.choice(rows.n, min(most, rows.n), replace=False))
    cells = np.searchsorted(rows.weights.cumsum(), chosen, side="right")
    chunks = response.distributions(draws, rows.cells.take(cells))
    return Replicates(cells, response.y[cells], np.hstack([d.draw(rng) for _, d in chunks]))


def _predictions(
    expectation: Expectation, frame: pd.DataFrame, outcomes: bool
) -> Iterator[tuple[slice, Distribution, Floats]]:
    response, draws, seed = expectation.response, expectation.draws, expectation.seed
    rng = _noise(seed)
    for rows, distribution in response.distributions(draws, frame, expectation.groups, seed):
        if outcomes:
            yield rows, distribution, values_of(response, distribution.draw(rng))
        else:
            yield rows, distribution, expectation.expected(distribution).reshape(len(draws), -1)


def _noise(seed: int) -> np.random.Generator:
    """Return a stream that repeats none of the numbers behind prior draws or new group effects."""
    return np.random.default_rng(seed).spawn(1)[0]


def values_of(response: Response, coded: Floats) -> Floats:
    """Turn an ordinal response's category indexes into their scores."""
    return response.scores[coded.astype(np.int64)] if response.family.ordinal else coded
