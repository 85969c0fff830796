"""A column's levels, and each row's position among them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from posterity.arrays import Ints
from posterity.design.expression import NUMBER
from posterity.errors import InputError, listed, suggestion
from posterity.spec.base import label


def is_factor(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def is_number(level: str) -> bool:
    return re.fullmatch(f"[+-]?{NUMBER}", level) is not None


def coded(column: pd.Series) -> tuple[Ints, list[str]]:
    """Return each row's position among a column's categories or sorted numbers, and the labels."""
    if isinstance(values := column.array, pd.Categorical):
        codes, labels = values.codes, values.categories.tolist()
    else:
        codes, numbers = pd.factorize(column.to_numpy(), sort=True)
        labels = [label(number) for number in numbers.tolist()]
    if missing := np.count_nonzero(codes < 0):
        raise InputError(
            f"`{column.name}` is missing in {missing:,} of {len(codes):,} rows. "
            "Fill them in or drop them."
        )
    return codes.astype(np.int64), labels


def learn_levels(column: pd.Series) -> tuple[str, ...]:
    """Return a factor's levels, or the labels of a numeric column's distinct values."""
    return tuple(dict.fromkeys(coded(column)[1]))


def level_codes(column: pd.Series, levels: Sequence[str]) -> Ints:
    """Return each row's position in `levels`. A value that is not among them is refused."""
    codes, labels = coded(column)
    position = {level: index for index, level in enumerate(levels)}
    found = np.array([position.get(name, -1) for name in labels], dtype=np.int64)[codes]
    if (found < 0).any():
        unseen = labels[codes[found.argmin()]]
        raise InputError(
            f"`{column.name}` had no level `{unseen}` when the model was built. "
            + suggestion(unseen, levels)
        )
    return found


def require_order(column: pd.Series, role: str) -> None:
    """Refuse words with undeclared levels in a `role`, such as "`mo()`", that needs an order."""
    dtype = column.dtype
    if not isinstance(dtype, pd.CategoricalDtype) or dtype.ordered:
        return
    if not all(map(is_number, dtype.categories)):
        raise InputError(
            f"{role} needs the levels of `{column.name}` in order, and the alphabetical order of "
            f"{listed(dtype.categories)} means nothing. "
            f"Declare them from lowest to highest in `factors.{column.name}.levels`."
        )
