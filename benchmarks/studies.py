"""Analysis files to time."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

import pandas as pd
import tomlkit

_seeds = count(1)


def write_analysis(
    folder: Path, models: Mapping[str, dict], frame: pd.DataFrame | None = None
) -> Path:
    """Write an analysis with a seed that none before it had, so that nothing of it is cached."""
    if frame is not None:
        frame.to_csv(folder / "data.csv", index=False)
    analysis = {
        "name": "timed",
        "seed": next(_seeds),
        "data": {"source": "data.csv"},
        "models": models,
    }
    (path := folder / "timed.toml").write_text(tomlkit.dumps(analysis))
    return path
