"""Reading a formula as an ANOVA: its response, its fixed and random terms, and its cells."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from posterity.arrays import Floats
from posterity.data.rows import Rows, collapse
from posterity.design.formula import Formula, GroupTerm
from posterity.design.levels import is_factor, learn_levels, level_codes
from posterity.design.transforms import evaluate
from posterity.design.variables import Variable
from posterity.errors import InputError, listed
from posterity.gprior.columns import Cells, Factor, Term, combinations
from posterity.limits import ANOVA_TERMS, LEVELS
from posterity.model.weighted import mean

_INSTEAD = {
    "mo": "Use the column as a factor, or fit a model under [models].",
    "poly": "Write the powers out, as in `x + I(x^2)`.",
}


def checked_response(formula: Formula) -> Variable:
    """Return the response, after refusing what only other models can have."""
    if formula.response is None or not formula.terms or not formula.intercept:
        raise InputError(
            "An ANOVA needs a response, an intercept and at least one fixed term. "
            "Write it like `y ~ A * B + (1 | ID)`."
        )
    specific = [term.variables[0] for term in formula.terms if term.specific]
    for variable in filter(None, [formula.trials, *formula.offsets, *specific]):
        raise variable.span.error(
            "An ANOVA has no `trials()`, `offset()` or `cs()`.", "Fit this under [models]."
        )
    for variable in (v for v in formula.variables if v.kind in _INSTEAD):
        raise variable.span.error(f"An ANOVA has no `{variable.kind}()`.", _INSTEAD[variable.kind])
    for group in (group for group in formula.groups if group.terms):
        raise group.span.error(
            "An ANOVA's random terms are all written with `1 |`.",
            f"For the random slopes of a factor, write `(1 | {group.name}) + "
            f"(1 | {group.name}:{group.terms[0].name})`. For a covariate's, use [models].",
        )
    ANOVA_TERMS.check(len(formula.terms) + len(formula.groups), "The ANOVA")
    _check_margins(formula)
    return formula.response


def read_terms(formula: Formula, rows: Rows) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """Return the fixed terms and the random ones, each with margins first."""
    covariates = {v.name for v in formula.variables if not _is_factor(v, rows)}
    names = [tuple(v.name for v in term.variables) for term in formula.terms]
    fixed = tuple(Term(":".join(n), n, has_covariate=not covariates.isdisjoint(n)) for n in names)
    random: list[Term] = []
    for group in formula.groups:
        term = _random_term(group, formula, rows)
        if not any(term.contains(other) and other.contains(term) for other in random):
            random.append(term)
    return fixed, tuple(sorted(random, key=lambda term: len(term.groups + term.variables)))


def read_cells(formula: Formula, response: Variable, random: Sequence[Term], rows: Rows) -> Cells:
    """Collapse the rows by their predictors."""
    values = {variable.name: evaluate(variable, rows) for variable in formula.variables}
    values |= {name: rows.cells[name] for term in random for name in term.groups}
    frame, weights, cell_of = collapse(pd.DataFrame(values), rows.weights)
    covariates = {
        v.name: (column := frame[v.name].to_numpy(float)) - mean(column, weights)
        for v in formula.variables
        if not _is_factor(v, rows)
    }
    factors = {name: _factor(frame[name]) for name in values if name not in covariates}
    for name in (v.name for v in formula.variables if v.name in factors):
        LEVELS.check(len(factors[name].levels), f"`{name}`")
    groupings = {key: _grouping(key, factors) for key in dict.fromkeys(t.groups for t in random)}

    y = _numbers(response, rows)
    centre = float(mean(y, rows.weights))
    spread = float(np.sqrt(rows.weights @ np.square(y - centre)))
    y = (y - centre) / spread
    means = np.bincount(cell_of, rows.weights * y) / weights
    scatter = float(rows.weights @ np.square(y - means[cell_of]))
    return Cells(factors, covariates, groupings, weights, means, scatter, centre, spread)


def _check_margins(formula: Formula) -> None:
    present = {frozenset(term.variables) for term in formula.terms}
    for term in (term for term in formula.terms if len(term.variables) > 1):
        margins = [[v for v in term.variables if v != out] for out in reversed(term.variables)]
        if absent := [":".join(v.name for v in m) for m in margins if frozenset(m) not in present]:
            crossed = " * ".join(variable.name for variable in term.variables)
            raise InputError(
                f"The interaction `{term.name}` lacks its margins: {listed(absent)}. In an ANOVA "
                f"it cannot stand in for them. Write `{crossed}`; "
                '`models = "all"` or `"top"` then also compares models without a margin.'
            )


def _is_factor(variable: Variable, rows: Rows) -> bool:
    if variable.kind == "column":
        return is_factor(rows.cells[variable.name])
    return variable.kind == "factor"


def _random_term(group: GroupTerm, formula: Formula, rows: Rows) -> Term:
    """Split the group's columns into fixed factors, which have a fixed term, and random ones."""
    fixed = {v.columns[0]: v for v in formula.variables if _is_factor(v, rows)}
    groups = tuple(column for column in group.columns if column not in fixed)
    for column in (column for column in groups if column not in formula.group_columns):
        raise group.span.error(
            f"`{column}` is a covariate, so it cannot be part of a random term.",
            f"If its numbers stand for levels, declare it under [factors.{column}].",
        )
    if not groups:
        raise group.span.error(
            f"`{group.name}` cannot be both fixed and random.", "Remove one of its two terms."
        )
    variables = tuple(fixed[column].name for column in group.columns if column in fixed)
    return Term(":".join(groups + variables), variables, groups)


def _numbers(response: Variable, rows: Rows) -> Floats:
    values = evaluate(response, rows)
    try:
        y = values.to_numpy(float)
    except ValueError:
        raise response.span.error(
            f"An ANOVA needs numbers, but `{response.name}` holds {listed(values.unique())}.",
            "For categories, fit a bernoulli or ordinal model under [models].",
        ) from None
    if np.ptp(y) == 0:
        raise response.span.error(
            f"`{response.name}` is the same in every row, so there is no variance to analyse.",
            "Check the column, and any `data.query`.",
        )
    return y


def _factor(column: pd.Series) -> Factor:
    """Keep the observed levels only: one without rows would change the prior of the others."""
    levels = learn_levels(column)
    observed, codes = np.unique(level_codes(column, levels), return_inverse=True)
    return Factor(tuple(levels[position] for position in observed), codes)


def _grouping(names: tuple[str, ...], factors: Mapping[str, Factor]) -> Factor:
    codes = combinations([factors[name] for name in names])
    first = np.unique(codes, return_index=True)[1]
    parts = [[f"{n}[{factors[n].levels[c]}]" for c in factors[n].codes[first]] for n in names]
    return Factor(tuple(map(":".join, zip(*parts, strict=True))), codes)
