"""The classical table: F tests in error strata where there are some, else in a mixed model."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from scipy.special import fdtrc

from posterity.arrays import Floats, Ints
from posterity.gprior.columns import Cells, Term, combinations
from posterity.gprior.design import AnovaDesign
from posterity.gprior.mixed import satterthwaite_tests
from posterity.gprior.products import INTERCEPT, RANK_TOLERANCE, RESPONSE


@dataclass(frozen=True)
class FTest:
    """One term's test. What the design leaves undefined is NaN."""

    term: str
    stratum: str | None
    df: int
    df_error: float
    ss: float
    ss_error: float
    f: float
    p: float
    partial_eta2: float


@dataclass(frozen=True)
class ClassicalTable:
    """The tests, in the formula's order, and a sentence on how they were made."""

    tests: tuple[FTest, ...]
    method: str


def classical_table(design: AnovaDesign) -> ClassicalTable:
    """Test each fixed term given all the others."""
    if design.aliased:
        return ClassicalTable((), "Type III tests are undefined, as some terms are confounded.")
    if not design.random:
        return ClassicalTable(_between(design), "F tests with type III sums of squares.")
    if tests := _repeated_measures(design):
        return ClassicalTable(
            tests,
            "Repeated-measures F tests with type III sums of squares, each in its error stratum, "
            "assuming sphericity.",
        )
    tests = tuple(
        _test(term, None, design.cells.width(term), df_error, f)
        for term, (f, df_error) in satterthwaite_tests(design.products, design.terms).items()
    )
    return ClassicalTable(
        tests,
        "The design has no exact error strata, so these are type III F tests in the mixed model "
        "with the same random terms, fitted by REML, with Satterthwaite's degrees of freedom.",
    )


def _between(design: AnovaDesign) -> tuple[FTest, ...]:
    products, unit = design.products, design.cells.spread**2
    gram, with_response = (
        products.dense[:RESPONSE, :RESPONSE],
        products.dense[:RESPONSE, [RESPONSE]],
    )
    columns = {term: products.dense_columns[term] for term in design.terms}
    return tuple(_type_three(columns, gram, with_response, 1.0, products.n, unit, "residual"))


def _repeated_measures(design: AnovaDesign) -> tuple[FTest, ...]:
    """Test each term on the groups' contrast scores, if every group has every within cell."""
    cells = design.cells
    if len(cells.groupings) > 1:
        return ()
    ((groups, grouping),) = cells.groupings.items()
    within = [name for name in design.variables if cells.varies_within(name, groups)]
    if any(name in cells.covariates for name in within):
        return ()
    factors = [cells.factors[name] for name in within]
    cell_of = combinations([grouping, *factors])
    counts = np.bincount(cell_of, cells.weights)
    if len(counts) < len(grouping.levels) * prod(len(factor.levels) for factor in factors):
        return ()
    # Each group's cell means count alike. Sums of squares use the cells' harmonic mean size.
    shares = cells.means * cells.weights / counts[cell_of]
    unit = cells.spread**2 * len(grouping.levels) / (1 / counts).sum()
    strata: dict[tuple[str, ...], list[Term]] = {}
    for term in design.terms:
        strata.setdefault(tuple(v for v in within if v in term.variables), []).append(term)
    tests: dict[str, FTest] = {}
    for variables, terms in strata.items():
        stratum = Term(":".join(groups + variables), variables, groups)
        scores = [np.bincount(grouping.codes, shares * c) for c in cells.values(stratum).T]
        levels = prod(len(cells.factors[name].levels) for name in variables)
        found = _in_stratum(cells, stratum, terms, np.column_stack(scores), unit * levels)
        tests |= {test.term: test for test in found}
    return tuple(tests[term.name] for term in design.terms)


def _in_stratum(
    cells: Cells, stratum: Term, terms: Sequence[Term], scores: Floats, unit: float
) -> list[FTest]:
    """Regress the (groups, contrasts) scores on the between-group part of each term."""
    first = np.unique(cells.groupings[stratum.groups].codes, return_index=True)[1]
    design, columns = np.ones((len(scores), 1)), {}
    for term in terms:
        if between := tuple(v for v in term.variables if v not in stratum.variables):
            values = cells.values(Term(term.name, between))[first]
            columns[term] = design.shape[1] + np.arange(values.shape[1])
            design = np.hstack([design, values])
        else:
            columns[term] = np.array([INTERCEPT])
    total = float(np.square(scores).sum())
    gram, with_response = design.T @ design, design.T @ scores
    return _type_three(columns, gram, with_response, total, len(scores), unit, stratum.name)


def _type_three(
    columns: dict[Term, Ints],
    gram: Floats,
    with_response: Floats,
    total: float,
    rows: int,
    unit: float,
    stratum: str,
) -> list[FTest]:
    """Test sets of columns in a regression, pooled over its (columns, responses) products."""
    inverse, responses = np.linalg.inv(gram), with_response.shape[1]
    coefficients = inverse @ with_response
    df_error = (rows - len(gram)) * responses
    error = total - float((coefficients * with_response).sum())
    error = error if df_error and error > RANK_TOLERANCE * total else np.nan
    tests = []
    for term, own in columns.items():
        weighted = np.linalg.solve(inverse[np.ix_(own, own)], coefficients[own])
        ss, df = float((coefficients[own] * weighted).sum()), len(own) * responses
        tests.append(
            _test(term, stratum, df, df_error, ss / df * df_error / error, ss * unit, error * unit)
        )
    return tests


def _test(
    term: Term,
    stratum: str | None,
    df: int,
    df_error: float,
    f: float,
    ss: float = np.nan,
    ss_error: float = np.nan,
) -> FTest:
    p, effect_size = float(fdtrc(df, df_error, f)), f * df / (f * df + df_error)
    return FTest(term.name, stratum, df, df_error, ss, ss_error, f, p, effect_size)
