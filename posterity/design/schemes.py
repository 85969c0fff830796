"""From what the user asked for, by name, as columns or as comparisons, to a coding."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from posterity.arrays import Floats
from posterity.design.coding import INTERCEPT, Coding, independent_columns
from posterity.design.comparisons import from_comparisons
from posterity.design.polynomials import orthogonal_polynomials
from posterity.design.wording import without_noise
from posterity.errors import InputError, listed
from posterity.spec.factors import CodingSpec

_Columns = tuple[Sequence[str], Floats]


def make_coding(
    factor: str, levels: tuple[str, ...], spec: CodingSpec, orthogonalise: bool = False
) -> Coding:
    """Code two or more `levels`. `orthogonalise` affects only hand-given columns."""
    if isinstance(spec, str):
        columns, matrix = _NAMED[spec](levels)
        return Coding(factor, spec, levels, tuple(columns), matrix)
    if all(isinstance(value, str) for value in spec.values()):
        return from_comparisons(factor, levels, cast(Mapping[str, str], spec))
    matrix = _given(levels, cast(Mapping[str, Sequence[float]], spec))
    matrix = _orthogonalised(matrix) if orthogonalise else matrix
    return Coding(factor, "columns", levels, tuple(spec), matrix)


def orthonormal_basis(size: int) -> Floats:
    """Return `size - 1` orthonormal columns that each sum to zero."""
    helmert = _helmert_matrix(size)
    return np.asarray(helmert / np.linalg.norm(helmert, axis=0))


def _helmert_matrix(size: int) -> Floats:
    return np.triu(-np.ones((size, size - 1))) + np.eye(size, size - 1, k=-1) * np.arange(1, size)


def _treatment(levels: Sequence[str]) -> _Columns:
    return levels[1:], np.eye(len(levels))[:, 1:]


def _sum(levels: Sequence[str]) -> _Columns:
    width = len(levels) - 1
    return levels[:-1], np.vstack([np.eye(width), -np.ones(width)])


def _repeated(levels: Sequence[str]) -> _Columns:
    size = len(levels)
    names = [f"{later}_vs_{earlier}" for earlier, later in pairwise(levels)]
    return names, np.arange(1, size) / size - np.triu(np.ones((size, size - 1)))


def _helmert(levels: Sequence[str]) -> _Columns:
    return levels[1:], _helmert_matrix(len(levels))


def _poly(levels: Sequence[str]) -> _Columns:
    size = len(levels)
    names = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, size))][: size - 1]
    scores = np.arange(size, dtype=np.float64)
    _, matrix = orthogonal_polynomials(scores, np.ones(size, dtype=np.int64), size - 1)
    return names, without_noise(matrix)


def _orthonormal(levels: Sequence[str]) -> _Columns:
    return [str(number) for number in range(1, len(levels))], orthonormal_basis(len(levels))


_NAMED = {
    "treatment": _treatment,
    "sum": _sum,
    "repeated": _repeated,
    "helmert": _helmert,
    "poly": _poly,
    "orthonormal": _orthonormal,
}


def _given(levels: Sequence[str], columns: Mapping[str, Sequence[float]]) -> Floats:
    if INTERCEPT in columns:
        raise InputError(f"The `{INTERCEPT}` column is always there. Remove or rename this one.")
    for name, values in columns.items():
        if len(values) != len(levels):
            raise InputError(
                f"Column `{name}` has {len(values):,} numbers for {len(levels):,} levels. "
                f"Give one for each of {listed(levels)}, in that order."
            )
    # Past one column for each level, a redundant one is sure to have been met.
    matrix = np.column_stack([np.ones(len(levels)), *list(columns.values())[: len(levels)]])
    if redundant := set(range(matrix.shape[1])).difference(independent_columns(matrix)):
        raise InputError(
            f"Column `{list(columns)[min(redundant) - 1]}` is redundant: it follows from the "
            f"intercept and the columns before it. {len(levels):,} levels allow at most "
            f"{len(levels) - 1:,} independent columns. Remove or change it."
        )
    return matrix[:, 1:]


def _orthogonalised(matrix: Floats) -> Floats:
    """Return each column's residual from the intercept and the columns before it."""
    basis, triangle = np.linalg.qr(matrix - matrix.mean(axis=0))
    return without_noise((basis * triangle.diagonal()).T).T
