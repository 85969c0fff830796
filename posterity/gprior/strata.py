"""Finding the strata of an orthogonal design, in which the integral over the g's separates."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from posterity.arrays import Floats, Ints
from posterity.gprior.columns import Term
from posterity.gprior.products import INTERCEPT, RESPONSE, Products

_EXACT = 1e-9


@dataclass(frozen=True)
class Space:
    """The space of a term whose centred columns X have X X' = `gain` times its projection."""

    df: int
    ss: float
    gain: float


@dataclass(frozen=True, eq=False)
class Stratum:
    """The space of one random term, or what all of them leave, with the fixed terms inside it."""

    term: Term | None
    space: Space
    fixed: Mapping[Term, Space]


def find_strata(products: Products) -> list[Stratum] | None:
    """Return the strata, the residual one first, or None if the design has none.

    It has them if the random terms are orthogonal, the fixed terms are too, each term weighs all
    its directions equally, and each fixed term lies inside at most one random term.
    """
    terms = [*products.dense_columns, *products.block_columns]
    if any(term.has_covariate for term in terms) or not _blocks_are_even(products):
        return None
    spaces = {term: space for term in terms if (space := _space(products, term))}
    if len(spaces) < len(terms):
        return None
    gains, dfs = np.array([(space.gain, space.df) for space in spaces.values()]).T
    shared = _squared_products(products) / np.outer(gains, gains)  # directions in common
    is_random = np.array([bool(term.groups) for term in terms])
    within = (np.abs(shared - dfs[:, None]) < _EXACT) & np.outer(~is_random, is_random)
    if np.triu((shared > _EXACT**2) & ~within & ~within.T, 1).any():
        return None
    home = {terms[inner]: terms[outer] for inner, outer in np.argwhere(within)}
    random = [term for term in terms if term.groups]
    df = products.n - 1 - sum(spaces[term].df for term in random)
    residual = Space(df, max(0.0, 1 - sum(spaces[term].ss for term in random)) if df else 0.0, 0.0)

    def inside(outer: Term | None) -> dict[Term, Space]:
        return {t: spaces[t] for t in terms if not t.groups and home.get(t) == outer}

    return [Stratum(None, residual, inside(None))] + [
        Stratum(term, spaces[term], inside(term)) for term in random
    ]


def _blocks_are_even(products: Products) -> bool:
    """Say whether all blocks are the same diagonal matrix, constant within each term."""
    diagonal = np.zeros(products.blocks.shape[1])
    for columns in products.block_columns.values():
        diagonal[columns] = products.blocks[0, columns[0], columns[0]]
    return bool(np.abs(products.blocks - np.diag(diagonal)).max(initial=0) < _EXACT * products.n)


def _space(products: Products, term: Term) -> Space | None:
    if term in products.block_columns:
        columns = products.block_columns[term]
        gain = products.blocks[0, columns[0], columns[0]]
        with_response = products.mixed[:, columns, RESPONSE]
        # Centring removes one direction from a term that spans the intercept, and none otherwise.
        lost = np.square(products.mixed[:, columns, INTERCEPT]).sum() / (gain * products.n)
        df, even = with_response.size - lost, min(lost, abs(1 - lost)) < _EXACT
    else:
        columns = products.dense_columns[term]
        gram = products.centred[np.ix_(columns, columns)]
        gain = np.square(gram).sum() / np.trace(gram)
        with_response = products.centred[columns, RESPONSE]
        df = np.trace(gram) / gain
        even = np.abs(gram @ gram / gain**2 - gram / gain).max() < _EXACT
    return Space(round(df), np.square(with_response).sum() / gain, gain) if even else None


def _squared_products(products: Products) -> Floats:
    """Return the summed squares of each two terms' centred cross-products, dense terms first."""
    _, q, p = products.mixed.shape
    dense, in_block = _members(products.dense_columns, p), _members(products.block_columns, q)
    means = products.dense[INTERCEPT] / products.n
    centred = products.mixed - products.mixed[..., [INTERCEPT]] * means
    mixed = in_block @ np.square(centred).sum(axis=0) @ dense.T
    among_dense = dense @ np.square(products.centred) @ dense.T
    return np.block([[among_dense, mixed.T], [mixed, np.zeros((len(mixed), len(mixed)))]])


def _members(columns: Mapping[Term, Ints], count: int) -> Floats:
    members = np.zeros((len(columns), count))
    for row, own in zip(members, columns.values(), strict=True):
        row[own] = 1
    return members
