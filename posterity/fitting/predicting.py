"""Predictions for the rows of a user's table."""

from typing import Any

import numpy as np
import pandas as pd

from posterity.data.loading import conform
from posterity.errors import InputError
from posterity.fitting.answers import estimates_frame
from posterity.limits import Limit
from posterity.posterior.expectation import Expectation
from posterity.posterior.grid import shown_categories, used_columns
from posterity.posterior.predictions import PREDICTION, predict_rows
from posterity.spec.settings import SummarySpec

DRAWN_VALUES = Limit(200_000_000, "values (draws times rows)", "Use fewer rows, or their summary.")


def typed_rows(new_rows: Any, cells: pd.DataFrame, expectation: Expectation) -> pd.DataFrame:
    """Return the columns of `new_rows` that a prediction needs, typed like the model's `cells`.

    A DataFrame keeps its index. With `groups = "new"`, one that names no groups is one new group.
    """
    response = expectation.response
    columns = used_columns(response, expectation.groups != "typical")
    unnamed = []
    if expectation.groups == "new" and isinstance(new_rows, pd.DataFrame):
        unnamed = [name for name in response.group_columns if name not in new_rows]
    frame = conform(new_rows, cells, set(columns).difference(unnamed))
    if not len(frame):
        raise InputError("There are no rows to predict.")
    for name in unnamed:
        frame[name] = cells[name].array.take(np.zeros(len(frame), dtype=np.int64))
    return frame.set_axis(new_rows.index) if isinstance(new_rows, pd.DataFrame) else frame


def prediction_frame(
    expectation: Expectation, frame: pd.DataFrame, outcomes: bool, spec: SummarySpec | None
) -> tuple[pd.DataFrame, float]:
    """Return the predictions for `frame`, and the share of them with crossed thresholds.

    They are summarised under `spec`, a row for each; without one, they are a column of draws each.
    """
    labels = frame.index
    if not outcomes and (categories := shown_categories(expectation.response, expectation.scale)):
        keys = labels.repeat(len(categories)).to_frame(index=False)
        keys = keys.set_axis([name or "row" for name in labels.names], axis=1)
        keys.insert(keys.shape[1], "category", categories * len(labels), allow_duplicates=True)
        labels = pd.MultiIndex.from_frame(keys)
    if spec is None:
        DRAWN_VALUES.check(len(expectation.draws) * len(labels), "The prediction")
    found = predict_rows(expectation, frame, outcomes, spec)
    if spec is None:
        return pd.DataFrame(found.values, columns=labels).rename_axis("draw"), found.crossings
    table = pd.DataFrame(found.values.T, index=labels, columns=list(PREDICTION))
    return estimates_frame(table), found.crossings
