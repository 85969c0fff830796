"""Named draws of parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints

CHAIN, DRAW = ".chain", ".draw"


@dataclass(frozen=True, eq=False)
class Draws:
    """A (draws, parameters) array whose rows run through one chain after another."""

    names: tuple[str, ...]
    values: Floats
    chains: int = 1

    @classmethod
    def of(cls, blocks: Sequence[tuple[Sequence[str], Floats]], chains: int = 1) -> "Draws":
        """Join blocks of names and their (draws, names) values, side by side."""
        names = tuple(name for block, _ in blocks for name in block)
        return cls(names, np.concatenate([values.T for _, values in blocks]).T, chains)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Draws":
        """Undo `to_frame`."""
        parameters = frame.drop(columns=[CHAIN, DRAW])
        return cls(tuple(parameters.columns), parameters.to_numpy(float), frame[CHAIN].nunique())

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, name: str) -> Floats:
        return self.values[:, self._places[name]]

    def columns(self, names: Sequence[str]) -> Floats:
        """Return a (draws, names) array."""
        return self.values[:, [self._places[name] for name in names]]

    def by_chain(self, names: Sequence[str]) -> Floats:
        """Return a (chains, draws, names) array."""
        return self.columns(names).reshape(self.chains, len(self) // self.chains, len(names))

    def take(self, indexes: Ints | Sequence[int]) -> "Draws":
        """Return some of the draws, as one chain."""
        return Draws(self.names, np.asfortranarray(self.values[indexes]))

    def replace(self, changed: Mapping[str, Floats]) -> "Draws":
        """Return a copy in which some parameters have other values."""
        values = self.values.copy(order="F")
        for name, column in changed.items():
            values[:, self._places[name]] = column
        return Draws(self.names, values, self.chains)

    def to_frame(self) -> pd.DataFrame:
        """Return a table with the chain and the draw, both from 1, and then each parameter."""
        chain, draw = np.divmod(np.arange(len(self)), len(self) // self.chains)
        parameters = pd.DataFrame(self.values, columns=list(self.names))
        return pd.concat([pd.DataFrame({CHAIN: chain + 1, DRAW: draw + 1}), parameters], axis=1)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}
