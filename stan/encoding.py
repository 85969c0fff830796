"""Data in the forms that CmdStan reads."""

from typing import Any

import numpy as np
import orjson
from scipy import sparse

from posterity.arrays import Floats

StanData = dict[str, Any]


def sparse_matrix(matrix: sparse.csr_array) -> StanData:
    """Return the tuple that `sparse_times` takes."""
    return {"1": matrix.data, "2": matrix.indices + 1, "3": matrix.indptr + 1}


def no_sparse_matrix(rows: int = 0) -> StanData:
    return sparse_matrix(sparse.csr_array((rows, 1)))


def by_level(per_level: Floats) -> Floats:
    """Flatten (levels, ...) values so that Stan's `to_matrix` gives a row for each level."""
    return per_level.ravel(order="F")


def to_json(data: StanData) -> bytes:
    """Encode `data`. CmdStan lets an empty array be left out, which spares stating its shape."""
    kept = {
        name: v for name, v in data.items() if not isinstance(v, np.ndarray | list) or np.size(v)
    }
    return orjson.dumps(kept, default=np.ascontiguousarray, option=orjson.OPT_SERIALIZE_NUMPY)
