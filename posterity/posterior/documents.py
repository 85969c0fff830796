"""Results as strict JSON, which has neither NaN nor infinity."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from posterity.arrays import Floats

Document = dict[str, Any]


def json_safe(value: Any) -> Any:
    """Return nested results in plain Python types, with None for each undefined number."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item) for item in value]
    return value


def records(columns: Mapping[str, Floats]) -> list[Document]:
    """Turn columns of equal length into one document for each row."""
    rows = zip(*(json_safe(column) for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
