"""A response column, checked against its family and coded as numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from posterity import limits
from posterity.arrays import Bools, Floats
from posterity.data.rows import Rows
from posterity.design.formula import Formula
from posterity.design.levels import is_factor, is_number, require_order
from posterity.design.transforms import evaluate
from posterity.design.variables import Variable
from posterity.errors import listed
from posterity.model.families import Family
from posterity.spec.base import label


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each cell's value or, where there are `categories`, the index of its category."""

    y: Floats
    categories: tuple[str, ...] = ()


def code_outcome(formula: Formula, response: Variable, family: Family, rows: Rows) -> Outcome:
    """Return the response as its family needs it, or refuse it."""
    column, model = _Column(response, rows, evaluate(response, rows)), f"A {family.name} model"
    if family.ordinal:
        return _ordinal(column)
    if family.support == "binary":
        return _binary(column)
    y = column.numbers(model) if family.continuous else column.counts(model)
    if family.support == "positive":
        column.refuse_where(
            y <= 0,
            f"{model} needs a positive response, but `{response.name}` is zero or negative",
            "Correct or drop those rows. If the values are real, use the Gaussian family.",
        )
    if family.continuous and np.ptp(y) == 0:
        raise response.span.error(
            f"`{response.name}` is {label(y[0])} in every row, so it has no spread to estimate.",
            "Check the column, and any `data.query`.",
        )
    if trials := formula.trials:
        column.refuse_where(
            y > count_trials(trials, rows),
            f"Successes cannot exceed trials, but `{response.name}` is above `{trials.name}`",
            "Correct or drop those rows, and check that `trials()` holds the total.",
        )
    return Outcome(y)


def count_trials(trials: Variable, rows: Rows) -> Floats:
    """Return each cell's number of trials, or refuse them."""
    return _Column(trials, rows, evaluate(trials, rows)).counts("`trials()`")


def category_scores(categories: tuple[str, ...]) -> Floats:
    """Return the categories' own numbers if they all are numbers, and else 1, 2, 3 and so on."""
    if all(map(is_number, categories)):
        return np.array(categories, dtype=float)
    return np.arange(1.0, len(categories) + 1)


@dataclass(frozen=True)
class _Column:
    variable: Variable
    rows: Rows
    values: pd.Series

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(self.values.cat.categories) if is_factor(self.values) else ()

    def numbers(self, user: str) -> Floats:
        """Return the values, which may be those of a factor whose levels are numbers."""
        if not self.levels:
            return self.values.to_numpy(float)
        if not all(map(is_number, self.levels)):
            raise self.variable.span.error(
                f"{user} needs numbers, but `{self.variable.name}` holds {listed(self.levels)}.",
                "For two categories use the bernoulli family, and for ordered ones cumulative.",
            )
        return category_scores(self.levels)[self.values.cat.codes.to_numpy()]

    def counts(self, user: str) -> Floats:
        values = self.numbers(user)
        self.refuse_where(
            (values < 0) | (values != np.floor(values)),
            f"{user} needs whole numbers from 0, but `{self.variable.name}` is something else",
            "Correct or drop those rows. If the values are real, use a continuous family.",
        )
        return values

    def as_categories(self) -> Outcome:
        limits.CATEGORIES.check(
            len(self.levels) or self.values.nunique(), f"`{self.variable.name}`"
        )
        if self.levels:
            return Outcome(np.asarray(self.values.cat.codes, dtype=float), self.levels)
        distinct, index = np.unique(self.values.to_numpy(float), return_inverse=True)
        return Outcome(index.astype(float), tuple(map(label, distinct.tolist())))

    def refuse_where(self, wrong: Bools, cause: str, fix: str) -> None:
        if not wrong.any():
            return
        cell_of = self.rows.cell_of
        culprits = cell_of[wrong[cell_of.to_numpy()]]
        first = f"row {culprits.index[0]}, value {label(self.values.iloc[culprits.iloc[0]])}"
        raise self.variable.span.error(
            f"{cause} in {len(culprits):,} of {len(cell_of):,} rows (first: {first}).", fix
        )


def _ordinal(column: _Column) -> Outcome:
    require_order(column.values, "An ordinal family")
    outcome, name = column.as_categories(), column.variable.name
    if len(outcome.categories) < 2:
        raise column.variable.span.error(
            f"An ordinal response needs two categories or more, and `{name}` has one.",
            f"Declare all that were possible in `factors.{name}.levels`.",
        )
    return outcome


def _binary(column: _Column) -> Outcome:
    name = column.variable.name
    if (len(column.levels) or column.values.nunique()) == 2:
        return column.as_categories()
    if not all(map(is_number, column.levels)):
        raise column.variable.span.error(
            f"A bernoulli model needs two categories, but `{name}` holds {listed(column.levels)}.",
            f"Declare the failure and then the success in `factors.{name}.levels`, "
            "or use an ordinal family.",
        )
    y = column.numbers("A bernoulli model")
    column.refuse_where(
        (y != 0) & (y != 1),
        f"A bernoulli model needs 0 or 1, but `{name}` is something else",
        "Correct or drop those rows. For successes out of trials, use the binomial family.",
    )
    return Outcome(y, ("0", "1"))
