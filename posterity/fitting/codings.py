"""`posterity.contrasts`: a coding's matrices and meanings, without any data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from posterity.design.coding import TABULATED_LEVELS, Coding
from posterity.design.schemes import make_coding
from posterity.errors import InputError, listed
from posterity.fitting.display import Block, Printable
from posterity.limits import LEVELS
from posterity.spec.factors import FactorSpec
from posterity.spec.reading import validated

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Contrasts(Printable):
    """What a coding's columns are, and what their coefficients would estimate."""

    coding: Coding

    @property
    def matrix(self) -> pd.DataFrame:
        """The contrast matrix: each level's value in each column."""
        coding = self.coding
        return pd.DataFrame(coding.matrix, list(coding.levels), list(coding.columns))

    @property
    def hypotheses(self) -> pd.DataFrame:
        """The hypothesis matrix: each coefficient's weight on each level's mean."""
        coding = self.coding
        return pd.DataFrame(coding.hypotheses, list(coding.coefficients), list(coding.levels))

    @property
    def meanings(self) -> dict[str, str]:
        """What each coefficient estimates."""
        return dict(self.coding.meanings)

    @property
    def centred(self) -> bool:
        """Whether each column sums to zero."""
        return self.coding.centred

    @property
    def orthogonal(self) -> bool:
        """Whether the columns are uncorrelated over the levels."""
        return self.coding.orthogonal

    @property
    def assumed_zero(self) -> tuple[str, ...]:
        """The differences that no column can express."""
        return self.coding.assumed_zero

    def plot(self) -> "Figure":
        """Draw the contrast matrix."""
        from posterity.plots.coding import plot_coding

        return plot_coding(self.matrix)

    def _blocks(self) -> list[Block]:
        described = self.coding.to_json()
        blocks: list[Block] = []
        for title in ("contrast_matrix", "hypothesis_matrix"):
            if table := described[title]:
                frame = pd.DataFrame(table["cells"], table["rows"], table["columns"])
                blocks += [title.replace("_", " ").capitalize(), frame]
        lines = [f"{name}: {meaning}" for name, meaning in self.meanings.items()]
        if len(lines) > TABULATED_LEVELS:
            lines[TABULATED_LEVELS:] = [f"and {len(lines) - TABULATED_LEVELS:,} more"]
        blocks.append("\n".join(lines))
        blocks.append(
            f"The columns are {'' if self.centred else 'not '}centred, "
            f"and {'' if self.orthogonal else 'not '}orthogonal."
        )
        if self.assumed_zero:
            blocks.append(f"Assumed to be zero: {listed(self.assumed_zero)}.")
        return blocks


def contrasts(
    levels: Iterable[str | float],
    coding: str | Mapping[str, str] | Mapping[str, Sequence[float]] = "treatment",
    *,
    orthogonalise: bool = False,
) -> Contrasts:
    """Code a factor's `levels`, to see what the coefficients would mean.

    `coding` is a name such as "sum", columns such as {"step": [-0.5, 0.5]}, or comparisons such
    as {"up": "b ~ a"}. `orthogonalise` makes each given column orthogonal to those before it.
    """
    spec = validated(
        FactorSpec, {"levels": levels, "contrasts": coding, "orthogonalise": orthogonalise}
    )
    if spec.levels is None:
        raise InputError('`levels` should list two levels or more, as ["a", "b"] does.')
    LEVELS.check(len(spec.levels), "The factor")
    return Contrasts(make_coding("", spec.levels, spec.contrasts, spec.orthogonalise))
