"""A run's inputs in the store: its specification, and a snapshot of the columns that it uses."""

import json

import numpy as np
import pandas as pd

from posterity.data.table import Table
from posterity.spec.analysis import Analysis
from posterity.spec.reading import validated
from posterity.storage.encoding import checksum, from_parquet, key_of, to_json, to_parquet
from posterity.storage.store import Store


def specification_key(analysis: Analysis) -> str:
    return f"specifications/{key_of(analysis.model_dump(mode='json'))}"


def save_specification(store: Store, analysis: Analysis) -> str:
    key = specification_key(analysis)
    store.put(key, {"analysis.json": to_json(analysis.model_dump(mode="json"))})
    return key


def load_specification(store: Store, key: str) -> Analysis:
    return validated(Analysis, json.loads(store.get(key)["analysis.json"]))


def snapshot_key(table: Table) -> str:
    return f"data/{key_of(frame_digest(table.frame), table.counts)}"


def snapshot_parts(table: Table) -> dict[str, bytes]:
    return {
        "table.parquet": to_parquet(table.frame),
        "table.json": to_json({"counts": table.counts}),
    }


def load_snapshot(store: Store, key: str) -> Table:
    parts = store.get(key)
    return Table(from_parquet(parts["table.parquet"]), json.loads(parts["table.json"])["counts"])


def frame_digest(frame: pd.DataFrame) -> str:
    """Return a hash of a frame's values, in the order of its rows."""
    values = [checksum(_numbers(frame[name])) for name in sorted(frame.columns)]
    return key_of(column_types(frame), values)


def values_digest(frame: pd.DataFrame) -> str:
    """Return a hash of a frame's values, whatever the order of its rows."""
    rows = pd.util.hash_pandas_object(frame[sorted(frame.columns)], index=False).to_numpy()
    return key_of(sorted(frame.columns), checksum(np.sort(rows).tobytes()))


def column_types(frame: pd.DataFrame) -> list[object]:
    """Return each column's name, with a factor's levels and whether they were declared."""
    return [
        [name, list(kind.categories), kind.ordered]
        if isinstance(kind, pd.CategoricalDtype)
        else name
        for name, kind in frame.dtypes.sort_index().items()
    ]


def _numbers(column: pd.Series) -> bytes:
    values = column.cat.codes if column.dtype == "category" else column
    return values.to_numpy().tobytes()
