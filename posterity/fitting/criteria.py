"""PSIS-LOO and WAIC: how well a fit should predict new observations."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from posterity.arrays import Floats, Ints
from posterity.fitting.display import Block, Printable
from posterity.posterior.documents import Document, json_safe
from posterity.posterior.likelihood import total_and_error

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOUBTFUL_VARIANCE = 0.4


@dataclass(frozen=True, eq=False, repr=False)
class Criterion(Printable):
    """`pointwise` and `lppd` hold one observation of each cell, and `weights` count them."""

    pointwise: Floats
    lppd: Floats
    weights: Ints

    @property
    def elpd(self) -> float:
        """The expected log predictive density, summed over observations."""
        return total_and_error(self.pointwise, self.weights)[0]

    @property
    def se(self) -> float:
        return total_and_error(self.pointwise, self.weights)[1]

    @property
    def p(self) -> float:
        """The effective number of parameters."""
        return float((self.lppd - self.pointwise) @ self.weights)

    def results(self) -> Document:
        """Return this criterion's part of the results document."""
        document: Document = json_safe({"elpd": self.elpd, "se": self.se, "p": self.p})
        return document

    def _blocks(self) -> list[Block]:
        results = self.results()
        note = results.pop("note")
        return [pd.DataFrame([results], index=[type(self).__name__.upper()]), *filter(None, [note])]


@dataclass(frozen=True, eq=False, repr=False)
class Loo(Criterion):
    """Leave-one-out cross-validation. `exact` lists the cells whose value comes from a refit."""

    pareto_k: Floats
    k_threshold: float
    exact: tuple[int, ...] = ()

    @property
    def doubtful_cells(self) -> Ints:
        """The cells whose Pareto k is too high, and which have not been refitted."""
        return np.setdiff1d(np.flatnonzero(self.pareto_k > self.k_threshold), self.exact)

    @property
    def high_k(self) -> int:
        """The number of observations whose estimate cannot be trusted."""
        return int(self.weights[self.doubtful_cells].sum())

    @property
    def max_k(self) -> float:
        return float(self.pareto_k.max())

    def with_exact(self, elpds: Mapping[int, float]) -> "Loo":
        """Return the criterion with some cells' estimates replaced by exact values."""
        pointwise = self.pointwise.copy()
        pointwise[list(elpds)] = list(elpds.values())
        return replace(self, pointwise=pointwise, exact=tuple(elpds))

    def results(self) -> Document:
        note = (
            f"Pareto k is above {self.k_threshold:.2g} for {_share(self.high_k, self.weights)}, "
            "so this LOO estimate may be too optimistic."
        )
        return super().results() | {
            "max_k": json_safe(self.max_k),
            "k_threshold": self.k_threshold,
            "high_k": self.high_k,
            "refitted": int(self.weights[list(self.exact)].sum()),
            "note": note if self.high_k else None,
        }

    def plot(self) -> "Figure":
        """Draw each cell's Pareto k against the threshold."""
        from posterity.fitting.result_figures import plot_loo

        return plot_loo(self.pareto_k, self.k_threshold)


@dataclass(frozen=True, eq=False, repr=False)
class Waic(Criterion):
    """The widely applicable information criterion, on the scale of the elpd."""

    def results(self) -> Document:
        doubtful = int(self.weights[self.lppd - self.pointwise > _DOUBTFUL_VARIANCE].sum())
        note = (
            f"The log likelihood's variance is above {_DOUBTFUL_VARIANCE} for "
            f"{_share(doubtful, self.weights)}. Prefer LOO."
        )
        return super().results() | {"doubtful": doubtful, "note": note if doubtful else None}

    def plot(self) -> "Figure":
        """Draw the elpd, two standard errors either side."""
        from posterity.fitting.result_figures import plot_table

        ends = {"lower": self.elpd - 2 * self.se, "upper": self.elpd + 2 * self.se}
        return plot_table(pd.DataFrame({"mean": self.elpd, **ends}, index=["elpd (WAIC)"]))


def _share(count: int, weights: Ints) -> str:
    return f"{count:,} of {weights.sum():,} observations"
