"""The terms of an ANOVA, and their columns under the basis of Rouder et al. (2012)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from posterity.arrays import Floats, Ints
from posterity.design.schemes import orthonormal_basis


@dataclass(frozen=True)
class Term:
    """A product of fixed factors and covariates; in a random term, of `groups` too."""

    name: str
    variables: tuple[str, ...]
    """The fixed factors and covariates, in the order of the name."""
    groups: tuple[str, ...] = ()
    has_covariate: bool = False

    def contains(self, other: "Term") -> bool:
        """Say whether every variable of `other` is one of this term's."""
        return {*other.variables, *other.groups} <= {*self.variables, *self.groups}


@dataclass(frozen=True, eq=False)
class Factor:
    """The observed levels of a fixed or random factor, and each cell's position among them."""

    levels: tuple[str, ...]
    codes: Ints


@dataclass(frozen=True, eq=False)
class Cells:
    """The distinct combinations of predictors, with all that an ANOVA needs of the response."""

    factors: Mapping[str, Factor]
    covariates: Mapping[str, Floats]
    """Centred."""
    groupings: Mapping[tuple[str, ...], Factor]
    """For each random term's `groups`, their observed combinations, labelled as "ID[7]"."""
    weights: Ints
    means: Floats
    """Of the response, less `centre` and divided by `spread`: its total sum of squares is 1."""
    scatter: float
    """The sum of squares within cells, on that scale."""
    centre: float
    spread: float

    def width(self, term: Term) -> int:
        """Return the number of the term's columns, for each group if it is random."""
        return prod(len(self.factors[v].levels) - 1 for v in term.variables if v in self.factors)

    def size(self, term: Term) -> int:
        """Return the number of the term's columns, over all groups."""
        return self.width(term) * (len(self.groupings[term.groups].levels) if term.groups else 1)

    def values(self, term: Term) -> Floats:
        """Return the (cells, width) row-wise Kronecker product of the term's variables."""
        values = np.ones((len(self.weights), 1))
        for name in term.variables:
            if factor := self.factors.get(name):
                part = orthonormal_basis(len(factor.levels))[factor.codes]
            else:
                part = self.covariates[name][:, None]
            values = (values[:, :, None] * part[:, None, :]).reshape(len(values), -1)
        return values

    def basis(self, term: Term) -> Floats:
        """Return the matrix that turns coefficients into an effect for each cell of the term."""
        basis = np.ones((1, 1))
        for name in term.variables:
            if factor := self.factors.get(name):
                basis = np.kron(basis, orthonormal_basis(len(factor.levels))).astype(np.float64)
        return basis

    def labels(self, term: Term) -> list[Sequence[str]]:
        """Return the choices for each part of an effect's name, in the order of `basis`."""
        groups = [self.groupings[term.groups].levels] if term.groups else []
        return groups + [
            [f"{name}[{level}]" for level in self.factors[name].levels]
            if name in self.factors
            else [name]
            for name in term.variables
        ]

    def varies_within(self, name: str, groups: tuple[str, ...]) -> bool:
        """Say whether a factor or covariate takes several values within some group."""
        values = self.factors[name].codes if name in self.factors else self.covariates[name]
        group_of = self.groupings[groups].codes
        return bool((values != values[np.unique(group_of, return_index=True)[1]][group_of]).any())


def combinations(factors: Sequence[Factor]) -> Ints:
    """Number the observed combinations of the factors' levels, in their order."""
    index = np.zeros_like(factors[0].codes)
    for factor in factors:
        index = np.unique(index * len(factor.levels) + factor.codes, return_inverse=True)[1]
    return index
