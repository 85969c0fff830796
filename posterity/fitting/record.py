"""A model's draws, with how they were made and whether they can be trusted."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from posterity.model.draws import Draws
from posterity.posterior.diagnostics import Convergence, Diagnostics
from posterity.posterior.documents import Document, json_safe


@dataclass(frozen=True)
class SamplerRecord:
    """What the sampler did. `warmup` and `draws` are for each chain."""

    method: str
    chains: int
    warmup: int
    draws: int
    divergences: int
    remedies: tuple[str, ...]
    seconds: float
    pareto_k: float | None = None


@dataclass(frozen=True, eq=False)
class Posterior:
    """`convergence` follows the model's summarised parameters, which come first in `draws`."""

    draws: Draws
    record: SamplerRecord
    convergence: Convergence
    diagnostics: Diagnostics

    def to_parts(self) -> tuple[pd.DataFrame, Document]:
        """Return a table and a JSON document to store."""
        document = {
            "record": asdict(self.record),
            "convergence": asdict(self.convergence),
            "diagnostics": asdict(self.diagnostics),
        }
        return self.draws.to_frame(), json_safe(document)

    @classmethod
    def from_parts(cls, frame: pd.DataFrame, document: Document) -> "Posterior":
        """Undo `to_parts`."""
        columns = {
            name: np.array(values, dtype=float) for name, values in document["convergence"].items()
        }
        return cls(
            Draws.from_frame(frame),
            SamplerRecord(**_with_tuples(document["record"])),
            Convergence(**columns),
            Diagnostics(**_with_tuples(document["diagnostics"])),
        )


def _with_tuples(fields: Document) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
