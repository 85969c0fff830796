"""Orthogonal polynomials, for `poly(x, k)` and the polynomial coding."""

from dataclasses import dataclass

import numpy as np

from posterity.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Polynomials:
    """The recurrence that gives polynomials of degree 1 and up, orthonormal where it was learnt.

    Column j of `recurrence` writes x times polynomial j in terms of polynomials 0 to j + 1.
    """

    centre: float
    constant: float
    recurrence: Floats

    def at(self, x: Floats) -> Floats:
        """Return the (n, degree) values at `x`."""
        degree = self.recurrence.shape[1]
        basis = np.full((degree + 1, len(x)), self.constant)
        for j, step in enumerate(self.recurrence.T):
            basis[j + 1] = ((x - self.centre) * basis[j] - step[: j + 1] @ basis[: j + 1]) / step[
                j + 1
            ]
        return basis[1:].T


def orthogonal_polynomials(x: Floats, weights: Ints, degree: int) -> tuple[Polynomials, Floats]:
    """Return R's `poly` of `x` repeated `weights` times, and its (n, degree) values at `x`.

    `x` must have more than `degree` distinct values. Arnoldi's iteration stays accurate at
    degrees where a QR of the powers does not (Brubeck et al. 2021, doi:10.1137/19M130100X).
    """
    centre = float(np.average(x, weights=weights))
    constant = float(weights.sum() ** -0.5)
    basis = np.full((degree + 1, len(x)), constant)
    recurrence = np.zeros((degree + 1, degree))
    for j in range(degree):
        residual = (x - centre) * basis[j]
        for _ in range(2):  # the second pass removes the first one's rounding error
            overlap = basis[: j + 1] @ (weights * residual)
            residual -= overlap @ basis[: j + 1]
            recurrence[: j + 1, j] += overlap
        recurrence[j + 1, j] = np.sqrt(weights @ residual**2)
        basis[j + 1] = residual / recurrence[j + 1, j]
    return Polynomials(centre, constant, recurrence), basis[1:].T
