"""The `draws` view: a row for each draw of each parameter, read only where a query needs it.

DuckDB sees each stored fit as a Parquet file in folders named after its run and its model, so a
condition on those skips the other fits. A file is checked and made long when it is opened.
"""

import io
from datetime import datetime
from functools import lru_cache
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec import AbstractFileSystem

from posterity.storage.encoding import path_segment
from posterity.storage.runs import Run
from posterity.storage.store import Store
from posterity.storage.views import DRAWS

_EMPTY = "draws://run=_/analysis=_/model=_/none.parquet"
_SCHEMA = pa.schema(
    {
        "chain": pa.int32(),
        "draw": pa.int32(),
        "parameter": pa.dictionary(pa.int32(), pa.string()),
        "value": pa.float64(),
    }
)


class _Fits(AbstractFileSystem):  # type: ignore[misc]
    """Stored fits as long Parquet files."""

    protocol = "draws"
    cachable = False

    def __init__(self, store: Store, keys: dict[str, str]) -> None:
        super().__init__()
        self._store, self._keys = store, keys
        self._content = lru_cache(maxsize=4)(self._lengthened)

    def glob(self, path: str, **_: Any) -> list[str]:
        return [path]

    def isfile(self, path: str) -> bool:
        return True

    def modified(self, path: str) -> datetime:
        return datetime(2000, 1, 1)  # Fits never change.

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": len(self._content(self._key(path)))}

    def _open(self, path: str, **_: Any) -> io.BytesIO:
        return io.BytesIO(self._content(self._key(path)))

    def _key(self, path: str) -> str | None:
        return self._keys.get(self.unstrip_protocol(path))

    def _lengthened(self, key: str | None) -> bytes:
        table = _SCHEMA.empty_table()
        if key:
            content = self._store.part(self._store.manifest(key), DRAWS)
            table = _long(pq.ParquetFile(io.BytesIO(content)).read())
        file = io.BytesIO()
        pq.write_table(table, file, compression="none", use_dictionary=["parameter"])
        return file.getvalue()


def create_draws_view(connection: duckdb.DuckDBPyConnection, store: Store, runs: list[Run]) -> None:
    # DuckDB reads a folder's value `null` as missing, so each starts with an underscore.
    keys = {
        f"draws://run=_{run.id}/analysis=_{path_segment(run.name)}"
        f"/model=_{path_segment(model)}/{kind}.parquet": key
        for run in runs
        for kind, fits in run.manifest.about["draws"].items()
        for model, key in fits.items()
    }
    connection.register_filesystem(_Fits(store, keys))
    connection.read_parquet([_EMPTY, *keys], hive_partitioning=True).select(
        "run[2:] as run, analysis[2:] as analysis, model[2:] as model, "
        "chain, draw, parameter, value"
    ).create_view("draws")


def _long(wide: pa.Table) -> pa.Table:
    names = [name for name in wide.column_names if name not in (".chain", ".draw")]
    positions = np.repeat(np.arange(len(names), dtype=np.int32), len(wide))
    columns = [
        np.tile(wide[".chain"].to_numpy(), len(names)),
        np.tile(wide[".draw"].to_numpy(), len(names)),
        pa.DictionaryArray.from_arrays(positions, names),
        np.concatenate([wide[name].to_numpy() for name in names]),
    ]
    return pa.table(columns, schema=_SCHEMA)
