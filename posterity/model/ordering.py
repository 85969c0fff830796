"""The order that a cumulative model's thresholds keep, on their own and under cs() terms."""

from collections.abc import Iterator

import numpy as np

from posterity.arrays import Bools, Floats
from posterity.model.draws import Draws
from posterity.model.layout import names
from posterity.model.response import Response


def threshold_gaps(response: Response, draws: Draws) -> Iterator[Floats]:
    """Yield the (S, thresholds - 1) gaps that must not be negative. Each is linear in the draws."""
    if not response.family.cumulative:
        return
    thresholds = draws.columns(names(response.layout.intercepts))
    yield (gaps := np.diff(thresholds))
    specific = draws.columns(names(response.layout.specific))
    changes = np.diff(specific.reshape(len(draws), -1, thresholds.shape[1]))
    for pattern in response.specific_patterns:
        yield gaps - pattern @ changes


def in_order(response: Response, draws: Draws) -> Bools:
    """Return which draws keep the thresholds ordered on every observed row."""
    ordered = np.ones(len(draws), dtype=bool)
    for gaps in threshold_gaps(response, draws):
        ordered &= (gaps >= 0).all(axis=1)
    return ordered
