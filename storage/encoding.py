"""Tables and JSON as bytes, and the hashes that name them."""

import hashlib
import io
import json
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

if TYPE_CHECKING:
    import pandas as pd

Document = dict[str, Any]


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def key_of(*deciding: object) -> str:
    """Return a name for whatever these JSON values decide. The order of a mapping counts."""
    return checksum(json.dumps(deciding).encode())[:32]


def to_json(value: object) -> bytes:
    return json.dumps(value).encode()


def sealed(record: Document) -> bytes:
    """Return a record as JSON that carries the checksum of its own text."""
    return _seal(to_json(record))


def unsealed(content: bytes | None) -> Document | None:
    """Return what `sealed` was given, or None if the content is absent or was changed."""
    text = (content or b"").partition(b"\n")[2][:-1]
    return json.loads(text) if text and content == _seal(text) else None


def _seal(text: bytes) -> bytes:
    return b'{"sha256": "%b", "record":\n%b}' % (checksum(text).encode(), text)


def to_parquet(frame: "pd.DataFrame") -> bytes:
    # Draws hardly repeat a value, so a dictionary only costs time; labels are dictionaries already.
    labels = [name for name in frame.columns if frame[name].dtype == "category"]
    return frame.to_parquet(use_dictionary=labels)


def from_parquet(content: bytes) -> "pd.DataFrame":
    import pandas as pd

    return pd.read_parquet(io.BytesIO(content))


def path_segment(name: str) -> str:
    """Return a user's name as one visible file name, which can lead nowhere else."""
    quoted = quote(name, safe="")
    return f"%2E{quoted[1:]}" if quoted.startswith(".") else quoted
