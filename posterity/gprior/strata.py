"""Finding the strata of an orthogonal design, in which the integral over the g's separates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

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
    home: dict[Term, Term] = {}
    for a, b in combinations(sorted(terms, key=lambda term: bool(term.groups)), 2):
        shared = _squared_products(products, a, b) / (spaces[a].gain * spaces[b].gain)
        if b.groups and not a.groups and abs(shared - spaces[a].df) < _EXACT:
            home[a] = b
        elif shared > _EXACT**2:
            return None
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


def _squared_products(products: Products, a: Term, b: Term) -> float:
    """Return the sum of the squared cross-products between two terms' centred columns."""
    dense: Sequence[Term] = [term for term in (a, b) if term in products.dense_columns]
    if not dense:
        return 0.0
    columns = products.dense_columns[dense[0]]
    if len(dense) == 2:
        return float(np.square(products.centred[np.ix_(columns, products.dense_columns[b])]).sum())
    mixed = products.mixed[:, products.block_columns[b if dense[0] == a else a]]
    means = products.dense[INTERCEPT, columns] / products.n
    return float(np.square(mixed[..., columns] - mixed[..., [INTERCEPT]] * means).sum())
