"""Finding the columns of a matrix that the data cannot tell apart."""

import numpy as np

from posterity.arrays import Floats

# Of columns with unit length, an eigenvalue of X'X above this is no rounding error.
_CLEARLY_POSITIVE = 1e-9
# A singular value below this is. A predictor near 1e9 with an SD of 1 gives about 1e-9.
_NUMERICALLY_ZERO = 1e-13


def aliased_sets(matrix: Floats) -> list[list[int]]:
    """Return the sets of columns that are tied by an exact linear relation, whatever their scales.

    A column of zeros is a set of its own. `matrix` is overwritten.
    """
    largest = np.maximum(matrix.max(axis=0), -matrix.min(axis=0))
    matrix /= np.where(largest > 0, largest, 1)
    products = matrix.T @ matrix
    used = np.flatnonzero(largest)
    zeros = [[column] for column in np.flatnonzero(largest == 0).tolist()]
    lengths = np.sqrt(products.diagonal()[used])
    cosines = products[np.ix_(used, used)] / np.outer(lengths, lengths)
    try:
        np.linalg.cholesky(cosines - _CLEARLY_POSITIVE * np.eye(len(used)))
    except np.linalg.LinAlgError:
        triangle = np.asarray(np.linalg.qr(matrix, mode="r"))[:, used] / lengths
        return zeros + [used[members].tolist() for members in _tied(triangle)]
    return zeros


def _tied(triangle: Floats) -> list[list[int]]:
    """Return the sets of columns that the null space connects."""
    _, singular, directions = np.linalg.svd(triangle)
    rank = np.count_nonzero(singular > _NUMERICALLY_ZERO * singular[0])
    null = directions[rank:]
    # The null space is known only to rounding error over the smallest true singular value.
    noise = min(1e-3, _NUMERICALLY_ZERO * singular[0] / singular[rank - 1])
    linked = abs(null.T @ null) > noise
    sets = []
    remaining = linked.any(axis=0)
    while remaining.any():
        members = frontier = np.arange(len(linked)) == remaining.argmax()
        while frontier.any():
            frontier = linked[frontier].any(axis=0) & ~members
            members = members | frontier
        sets.append(np.flatnonzero(members).tolist())
        remaining &= ~members
    return sets
