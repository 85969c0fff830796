"""Limits on input, set far above real use. Past one, the input is refused at once."""

from dataclasses import dataclass

from posterity.errors import InputError


@dataclass(frozen=True)
class Limit:
    """The most of something that is accepted, and what to do about more."""

    most: int
    what: str
    fix: str

    def check(self, count: int, subject: str) -> None:
        """Refuse `subject`, such as "The formula", if its `count` is past the limit."""
        if count > self.most:
            raise InputError(
                f"{subject} has {count:,} {self.what}, and the limit is {self.most:,}. {self.fix}"
            )


FILE_BYTES = Limit(1_000_000, "bytes", "Split it into several analyses.")
MODELS = Limit(500, "models", "Split it into several analyses.")
EXPRESSION_LENGTH = Limit(10_000, "characters", "Shorten it.")
NESTING = Limit(50, "levels of nesting", "Remove some parentheses or operators.")
TERMS = Limit(2_000, "terms", "Leave out the highest interactions, as `(a + b + c)^2` does.")
CROSSINGS = Limit(
    5_000_000, "pairs of terms to cross", "Leave out interactions that repeat others."
)
DESIGN_COLUMNS = Limit(2_000, "columns", "Use `(1 | group)` for a factor with many levels.")
DESIGN_VALUES = Limit(
    200_000_000, "values (distinct rows times columns)", "Use fewer terms, or `(1 | group)`."
)
LEVELS = Limit(1_000, "levels", "Use it as a group, as in `(1 | group)`, or merge levels.")
GROUP_COLUMNS = Limit(50, "effects for each group", "Leave out some of its slopes.")
CATEGORIES = Limit(5_000, "categories", "Round it in `data.query`, or use a continuous family.")
GRID_POINTS = Limit(10_000, "grid points", "Use fewer `by` columns or `at` values.")
POLY_DEGREE = Limit(30, "degrees", "Use a lower degree.")
ANOVA_TERMS = Limit(100, "terms", "Leave out the highest interactions, as `(a + b + c)^2` does.")
ANOVA_MODELS = Limit(10_000, "models", 'Use `models = "top"`.')
QUERY_SECONDS = Limit(60, "seconds of running time", "Simplify it, or prepare the data first.")
QUERY_MEGABYTES = Limit(2_000, "MB in memory", "Check its joins, or prepare the data first.")
QUERY_ROWS = Limit(10_000_000, "rows or more", "Check its joins, or use `counts`.")
