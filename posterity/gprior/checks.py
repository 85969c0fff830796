"""What an ANOVA's data cannot answer: refusals, and notes on what is answered only weakly."""

from collections.abc import Iterator, Sequence
from itertools import combinations as pairs

import numpy as np

from posterity.arrays import Floats
from posterity.errors import InputError, listed
from posterity.gprior.columns import Cells, Factor, Term, combinations
from posterity.gprior.products import RANK_TOLERANCE, RESPONSE, Products, cross_products


def check_variables(cells: Cells, terms: Sequence[Term], random: Sequence[Term]) -> None:
    """Refuse a factor, grouping or covariate whose effect the data cannot show."""
    fixed = {v: cells.factors[v] for term in terms for v in term.variables if v in cells.factors}
    groupings = {":".join(groups): factor for groups, factor in cells.groupings.items()}
    constant = [name for name, values in cells.covariates.items() if np.ptp(values) == 0]
    for name, factor in (fixed | groupings).items():
        constant += [name] * (len(factor.levels) == 1)
        if len(factor.levels) == cells.weights.sum():
            raise InputError(
                f"`{name}` has one row for each level, so its effect cannot be told apart from "
                "the residual. Remove it, or use the rows from before they were averaged."
            )
    if constant:
        raise InputError(
            f"{listed(constant)}: one value in all the rows used, which the data cannot tell "
            "apart from the intercept. Remove it from the formula."
        )
    for (a, first), (b, second) in pairs((fixed | groupings).items(), 2):
        if _same_groups(first, second):
            raise InputError(
                f"`{a}` and `{b}` divide the rows in the same way, so the data cannot tell them "
                "apart. Remove one of them."
            )
    for term in random:
        for name in (v for v in term.variables if not cells.varies_within(v, term.groups)):
            raise InputError(
                f"`{name}` does not vary within `{':'.join(term.groups)}`, so it has no random "
                f"slopes. Take it out of `(1 | {term.name})`."
            )
    taken = {"mu", "sigma2", "g_continuous", *(f"g_{term.name}" for term in [*terms, *random])}
    if clash := sorted(taken & {*cells.covariates}):
        raise InputError(f"`{clash[0]}` names one of an ANOVA's own parameters. Rename the column.")


def confounded_terms(products: Products, terms: Sequence[Term]) -> tuple[Term, ...]:
    """Return the fixed terms that share a direction, or refuse if one has nothing of its own.

    Factors keep a proper prior when a cell is empty. The covariates' prior needs full rank.
    """
    if not (shared := _dependent(products, terms)):
        return ()
    covariates = _dependent(products, [term for term in terms if term.has_covariate])
    main = _dependent(products, [term for term in terms if len(term.variables) == 1])
    if covariates or any(len(products.dense_columns[term]) == lost for term, lost in main.items()):
        raise InputError(
            f"The data cannot tell {listed(term.name for term in covariates or main)} apart: one "
            "is constant, or follows from the others. Remove one of them."
        )
    return tuple(shared)


def unexplained_share(
    cells: Cells, products: Products, terms: Sequence[Term], random: Sequence[Term]
) -> float:
    """Return the residual share of the sum of squares, or refuse a fit that is exact.

    A saturated model leaves no residual, so its highest term serves as one.
    """
    elimination = products.elimination
    scaled = _scaled(elimination.outside, np.diag(products.dense))
    values, vectors = np.linalg.eigh(scaled[:RESPONSE, :RESPONSE])
    kept = values > RANK_TOLERANCE
    in_blocks = elimination.roots.any(axis=2).sum(axis=1)[elimination.pattern_of].sum()
    if kept.sum() + in_blocks >= products.n:
        terms, random = (terms, random[:-1]) if random else (terms[:-1], random)
        return unexplained_share(cells, cross_products(cells, terms, random), terms, random)
    explained = np.square(scaled[RESPONSE, :RESPONSE] @ vectors[:, kept]) @ (1 / values[kept])
    if (share := float(scaled[RESPONSE, RESPONSE] - explained)) < RANK_TOLERANCE:
        raise InputError(
            f"{listed(term.name for term in [*terms, *random])} fit the response exactly, which "
            "leaves no residual to compare with. Check for repeated rows, and that the response "
            "was not computed from the predictors."
        )
    return share


def absent_slopes(cells: Cells, terms: Sequence[Term], random: Sequence[Term]) -> Iterator[Term]:
    """Yield the random slopes that the design supports and the formula lacks.

    Slopes with one observation for each of their cells are the residual, and are left out.
    """
    present = {(term.groups, frozenset(term.variables)) for term in random}
    for groups, grouping in cells.groupings.items():
        within = {name for name in cells.factors if cells.varies_within(name, groups)}
        for term in terms:
            if (
                within.issuperset(term.variables)
                and (groups, frozenset(term.variables)) not in present
            ):
                cell_of = combinations([grouping, *(cells.factors[v] for v in term.variables)])
                if cell_of.max() + 1 < cells.weights.sum():
                    yield Term(":".join(groups + term.variables), term.variables, groups)


def is_balanced(cells: Cells, terms: Sequence[Term]) -> bool:
    """Say whether the observed cells are equally large: those of all factors, and of each term."""
    sets = [[*cells.factors], *([*term.groups, *term.variables] for term in terms)]
    crossed = ([cells.factors[name] for name in names if name in cells.factors] for names in sets)
    sizes = (np.bincount(combinations(factors), cells.weights) for factors in crossed if factors)
    return all(np.ptp(size) == 0 for size in sizes)


def _same_groups(first: Factor, second: Factor) -> bool:
    count = len(first.levels)
    return count == len(second.levels) and combinations([first, second]).max() + 1 == count


def _dependent(products: Products, terms: Sequence[Term]) -> dict[Term, int]:
    """Return, for each term that has some, its directions that the other terms span too."""
    columns = products.columns(terms)
    gram = _scaled(products.centred[np.ix_(columns, columns)], np.diag(products.dense)[columns])
    values, vectors = np.linalg.eigh(gram)
    null = vectors[:, values < RANK_TOLERANCE]
    if not null.size:
        return {}
    own = {term: null[np.isin(columns, products.dense_columns[term])] for term in terms}
    lost = {
        term: int(np.linalg.matrix_rank(rows, RANK_TOLERANCE**0.5)) for term, rows in own.items()
    }
    return {term: count for term, count in lost.items() if count}


def _scaled(gram: Floats, squares: Floats) -> Floats:
    lengths = np.sqrt(np.where(squares > 0, squares, 1))
    return np.asarray(gram / np.outer(lengths, lengths))
