"""One response, arranged for the Stan program on the fastest path that is exact for it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import sparse

from posterity.arrays import Floats, Ints
from posterity.design.groups import GroupMatrix
from posterity.model.layout import GroupLayout
from posterity.model.response import Response
from posterity.stan.values import Values


@dataclass(frozen=True, eq=False)
class Term:
    """A group term, with the cells' levels and columns."""

    layout: GroupLayout
    matrix: GroupMatrix

    @property
    def size(self) -> int:
        """The number of effects that each level has."""
        return len(self.layout.sds)

    @property
    def levels(self) -> int:
        return len(self.layout.effects) // self.size

    @cached_property
    def design(self) -> sparse.csr_array:
        """The (cells, effects) design, in the order of `layout.effects`."""
        return self._by_level(self.matrix.values)

    @cached_property
    def products(self) -> sparse.csr_array:
        """The same for the products of each pair of columns."""
        values = self.matrix.values
        return self._by_level((values[:, :, None] * values[:, None, :]).reshape(len(values), -1))

    def grams(self, weights: Floats) -> Floats:
        """Return each level's weighted cross-products, as (levels, size, size)."""
        return np.asarray(weights @ self.products).reshape(self.size, self.size, -1).T

    def _by_level(self, values: Floats) -> sparse.csr_array:
        cells, width = values.shape
        columns = self.matrix.index[:, None] + self.levels * np.arange(width)
        parts = (values.ravel(), columns.ravel(), width * np.arange(cells + 1))
        return sparse.csr_array(parts, shape=(cells, width * self.levels))


@dataclass(frozen=True, eq=False)
class Columns:
    """The mean's design: centred, with any intercept, and with a column for each mo() step."""

    matrix: Floats
    owners: Ints  # each column's coefficient, as a place in `value`
    steps: Ints  # (most mo() in a term, columns): a place among all simplex weights, or -1


@dataclass(frozen=True, eq=False)
class Problem:
    """With `shortcuts` off, every cell is evaluated and every group effect is sampled."""

    response: Response
    shortcuts: bool = True

    @cached_property
    def values(self) -> Values:
        return Values.of(self.response)

    @cached_property
    def terms(self) -> list[Term]:
        """The group terms, the largest last."""
        pairs = zip(self.response.layout.groups, self.response.inputs.mean.groups, strict=True)
        return sorted((Term(*pair) for pair in pairs), key=lambda term: len(term.layout.effects))

    @property
    def integrated(self) -> Term | None:
        """The term whose effects are integrated out, if the likelihood is normal in them."""
        possible = self.shortcuts and self.terms and self.response.family.normal
        return self.terms[-1] if possible else None

    @property
    def sampled(self) -> list[Term]:
        return self.terms[:-1] if self.integrated else self.terms

    @property
    def sd_at(self) -> Ints:
        """The places in `value` of the terms' SDs."""
        return self.values.at(tuple(slot for term in self.terms for slot in term.layout.sds))

    @property
    def sufficient(self) -> bool:
        """Whether cross-products can stand in for the cells."""
        layout = self.response.layout
        return (
            self.shortcuts
            and self.response.family.normal
            and bool(layout.sigma)
            and not layout.extra
        )

    @cached_property
    def weights(self) -> Floats:
        return self.response.weights.astype(float)

    @cached_property
    def y(self) -> Floats:
        """The response as Stan takes it: a lognormal one as its log."""
        return (
            np.log(self.response.y) if self.response.family.name == "lognormal" else self.response.y
        )

    @cached_property
    def spread_design(self) -> Floats:
        """The centred columns of log sigma or log disc, with any intercept."""
        response = self.response
        ones = np.ones((len(self.y), len(response.layout.spread_intercept)))
        return np.hstack([ones, response.inputs.spread - response.spread_means])

    @cached_property
    def columns(self) -> Columns:
        response, layout, matrices = self.response, self.response.layout, self.response.inputs.mean
        intercept = () if response.family.ordinal else layout.intercepts
        blocks = [np.ones((len(self.y), len(intercept))), matrices.population - response.means]
        owners = list(self.values.at(intercept + layout.population))
        steps: list[tuple[int, ...]] = [()] * len(owners)
        sizes, first = iter(map(len, layout.simplexes)), 0
        for j, levels in enumerate(matrices.steps):
            block, places = matrices.multipliers[:, j, None], []
            for level, size in zip(levels.T, sizes, strict=False):
                reached = size * (level[:, None] > np.arange(size))
                block = (block[:, :, None] * reached[:, None, :]).reshape(len(block), -1)
                places.append(range(first, first := first + size))
            blocks.append(block)
            owners += [self.values.place[layout.monotonic[j].name]] * block.shape[1]
            steps += product(*places)
        depth = max(map(len, steps), default=0)
        padded = np.array([(*step, *[-1] * (depth - len(step))) for step in steps], dtype=np.int64)
        return Columns(
            np.hstack(blocks), np.array(owners, dtype=np.int64), padded.reshape(len(steps), depth).T
        )
