"""Binomial and ordinal data, as the events of functions/discrete.stan."""

from dataclasses import dataclass

import numpy as np

from posterity.arrays import Floats, Ints
from posterity.model.response import Response
from posterity.stan.encoding import StanData

NO_EVENTS: StanData = {"n_points": 0, "n_events": 0, "n_below": 0, "n_above": 0}


@dataclass(frozen=True)
class _Events:
    """Events at one step of one cell each."""

    cell: Ints
    step: Ints
    weight: Floats | Ints


def event_data(response: Response) -> StanData:
    if not response.family.ordinal:
        trials = response.inputs.trials if len(response.inputs.trials) else np.ones(len(response.y))
        successes, failures = response.y, trials - response.y
        events = [_seen(response, counts[:, None]) for counts in (successes, failures)]
        return _data(response, events) | {"trials": trials, "point_step": []}
    if response.family.cumulative:
        return _cumulative(response)
    steps = np.arange(len(response.categories) - 1)
    stopped, passed = response.y[:, None] == steps, response.y[:, None] > steps
    if response.family.name == "acat":
        step, cell = np.indices(passed.T.shape).reshape(2, -1)
        return _data(response, [_Events(cell, step, response.weights[cell] * passed[cell, step])])
    below, above = (stopped, passed) if response.family.name == "sratio" else (passed, stopped)
    return _data(response, [_seen(response, below), _seen(response, above)])


def _seen(response: Response, counts: np.ndarray) -> _Events:
    """Return the events that one observation of each cell has, from (cells, steps) counts."""
    cell, step = np.nonzero(counts * (response.weights[:, None] > 0))
    return _Events(cell, step, response.weights[cell] * counts[cell, step])


def _cumulative(response: Response) -> StanData:
    category, last = response.y.astype(np.int64), len(response.categories) - 1

    def events(where: np.ndarray, shift: int) -> _Events:
        cell = np.flatnonzero(where & (response.weights > 0))
        return _Events(cell, category[cell] + shift, response.weights[cell].astype(float))

    between = (category > 0) & (category < last)
    lower_ends = events(between, -1)
    return _data(
        response,
        [events(category == 0, 0), events(category == last, -1), events(between, 0)],
        lower_ends,
    )


def _data(response: Response, events: list[_Events], *lower_ends: _Events) -> StanData:
    """`events` are those below, and then any above and between."""
    cell = np.concatenate([part.cell for part in (*events, *lower_ends)])
    weight = np.concatenate([part.weight for part in events]).astype(float)
    return {
        "n_points": len(cell),
        "point_cell": cell + 1,
        "point_step": np.concatenate([part.step for part in (*events, *lower_ends)]) + 1,
        "point_specific": response.inputs.mean.specific[cell].T,
        "n_events": len(weight),
        "n_below": len(events[0].cell),
        "n_above": sum(len(part.cell) for part in events[1:2]),
        "event_weight": weight,
    }
