"""Steps for central differences that suit each row, whatever a predictor's scale or transform."""

from functools import partial

import numpy as np
import pandas as pd

from posterity.arrays import Floats
from posterity.model.process import Inputs
from posterity.model.response import Response

_STEP, _LONGEST_STEP = 1e-4, 1e-2  # in SDs of the variable
_ROUNDING = 1e-14
_BEND = 2e-3  # the most that a column's slope may change within a step, as a share
_NEGLIGIBLE = 1e-7  # in SDs of a design column
_MOST_SHRINKS = 16


def either_side(
    response: Response, frame: pd.DataFrame, variable: str, sd: float, groups: bool
) -> list[pd.DataFrame]:
    """Return the rows with `variable`, whose SD is `sd`, a small step lower and then higher."""
    steps = _steps(response, frame, variable, sd, groups)
    return [_moved(frame, variable, sign * steps) for sign in (-1, 1)]


def _steps(
    response: Response, frame: pd.DataFrame, variable: str, sd: float, groups: bool
) -> Floats:
    """Return a step for each row, over which every design column is nearly straight.

    A step starts as a small share of `sd`, long enough to outweigh rounding, and shrinks where
    a column bends, as log(x) does near 0.
    """
    inputs_of = partial(response.inputs_of, groups=groups)
    x = frame[variable].to_numpy(float)
    steps: Floats = np.clip(1e3 * _ROUNDING * np.abs(x), _STEP * sd, _LONGEST_STEP * sd)
    here = _columns(inputs_of(frame))
    column_sds = _columns(response.inputs)[:, : here.shape[1]].std(axis=0)
    slack = _NEGLIGIBLE * column_sds + _ROUNDING * np.abs(here)
    rows = np.arange(len(frame))
    for _ in range(_MOST_SHRINKS):
        near, far = (
            _columns(inputs_of(_moved(frame.iloc[rows], variable, k * steps[rows]))) for k in (1, 2)
        )
        rise = near - here[rows]
        rows = rows[(np.abs(far - near - rise) > _BEND * np.abs(rise) + slack[rows]).any(axis=1)]
        if not len(rows):
            break
        steps[rows] /= 10
    return steps


def _moved(frame: pd.DataFrame, variable: str, steps: Floats) -> pd.DataFrame:
    shifted = frame.copy(deep=False)
    shifted[variable] = frame[variable] + steps
    return shifted


def _columns(inputs: Inputs) -> Floats:
    mean = inputs.mean
    blocks = [mean.population, mean.specific, mean.multipliers, mean.offset, inputs.spread]
    return np.column_stack([*blocks, *(group.values for group in mean.groups)])
