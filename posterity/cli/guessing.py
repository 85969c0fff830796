"""A first guess at a study's design, from its columns' names and values."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from posterity.cli.wordings import is_rating
from posterity.design.levels import is_factor
from posterity.errors import InputError

_GROUP_WORDS = {
    *("id", "pid", "pp", "subj", "subject", "participant", "patient", "person", "respondent"),
    *("name", "animal", "item", "stimulus", "word", "school", "cluster", "herd", "family"),
}
# The most telling first.
_RESPONSE_WORDS = (
    *("y", "outcome", "dv", "response", "score", "rating", "rt", "result", "reaction", "count"),
    *("correct", "accuracy", "yield"),
)
_COUNTS_NAMES = {"n", "freq", "frequency", "counts"}
_MOST_LEVELS = 12
_MOST_CODES = 5  # A numeric column with up to this many whole values codes a factor.
_HIGHEST_RATING = 11
_MOST_OF_A_KIND = 3
_ROWS_PER_COEFFICIENT = 3


@dataclass(frozen=True)
class Guess:
    """The role of each column in a first model."""

    response: str
    family: str
    factors: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    counts: str | None = None
    crossed: bool = False
    """Whether the data have every combination of the factors' levels."""
    anova: bool = False
    slopes: tuple[tuple[str, ...], ...] = ()
    """Each group with the factors whose effect may differ within it, as in ("ID", "A")."""


def names_a_group(name: str) -> bool:
    """Whether a column's name, such as `SubjectID`, says that it labels participants or items."""
    words = _words(name)
    numbered = words[:-1] if words[-1:] in (["no"], ["nr"], ["number"], ["code"]) else words
    return bool(numbered) and numbered[-1] in _GROUP_WORDS


def names_a_response(name: str) -> bool:
    """Whether a column's whole name is a usual one for a response."""
    return name.lower() in _RESPONSE_WORDS


def guesses(frame: pd.DataFrame) -> Iterator[Guess]:
    """Yield models for the data, from the fullest to one with only an intercept."""
    guess = _fullest(frame)
    yield guess
    guess = replace(guess, anova=False, crossed=False)
    yield guess
    yield replace(
        guess, covariates=guess.covariates[: not guess.factors], factors=guess.factors[:1]
    )
    yield Guess(guess.response, guess.family, counts=guess.counts)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _fullest(frame: pd.DataFrame) -> Guess:
    sizes = {name: size for name in frame.columns if (size := frame[name].nunique()) > 1}
    labels = [name for name in sizes if _is_label(frame[name], sizes[name])]
    row_names = [name for name in labels if sizes[name] == len(frame)]
    counts = _counts(frame, {name: sizes[name] for name in sizes if name not in row_names})
    variables = [name for name in sizes if name not in labels and name != counts]
    response = _response(frame, variables, sizes)
    # A sparse column, such as a comment, would leave few complete rows.
    others = [n for n in variables if n != response and frame[n].count() >= 0.8 * len(frame)]
    factors = [name for name in others if is_factor(frame[name])]
    factors = factors or [name for name in others if _holds_codes(frame[name], sizes[name])]
    factors = factors[:_MOST_OF_A_KIND]
    covariates = [name for name in others if not is_factor(frame[name]) and name not in factors]
    groups = [name for name in labels if 2 * sizes[name] <= len(frame)][:2]
    family = _family(frame[response], sizes[response])
    return Guess(
        response,
        family,
        tuple(factors),
        tuple(covariates[: min(_MOST_OF_A_KIND, len(frame) // _ROWS_PER_COEFFICIENT)]),
        tuple(sorted(groups, key=lambda name: not names_a_group(name))),
        counts,
        crossed=bool(factors) and _is_crossed(frame[[*factors, response]].dropna()[factors]),
        anova=bool(factors) and family == "gaussian",
    )


def _is_label(column: pd.Series, size: int) -> bool:
    if is_factor(column):
        rarely_repeats = 2 * size > column.count()
        return size > _MOST_LEVELS or (
            size > 2 and (rarely_repeats or names_a_group(str(column.name)))
        )
    is_row_number = size == len(column) and (column.diff().dropna() == 1).all()
    return bool(is_row_number and size > _MOST_LEVELS)


def _is_whole(column: pd.Series) -> bool:
    return not is_factor(column) and bool((column.dropna() % 1 == 0).all())


def _holds_codes(column: pd.Series, size: int) -> bool:
    return size <= _MOST_CODES and 2 * size <= len(column) and _is_whole(column)


def _counts(frame: pd.DataFrame, sizes: dict[str, int]) -> str | None:
    """Find the counts of a frequency table, whose other columns have few values and no repeats."""
    for name in (name for name in sizes if name.lower() in _COUNTS_NAMES):
        rest = [other for other in sizes if other != name]
        tabulated = rest and all(sizes[other] <= _MOST_LEVELS for other in rest)
        counting = _is_whole(frame[name]) and (frame[name] >= 0).all()
        if tabulated and counting and not frame.duplicated(rest).any():
            return name
    return None


def _response(frame: pd.DataFrame, variables: list[str], sizes: dict[str, int]) -> str:
    """Prefer a telling name, then a rating in words, then many values, then the last column."""

    def merit(name: str) -> tuple[int, ...]:
        words = _words(name)
        ranks = [-i for i, word in enumerate(_RESPONSE_WORDS) if word in words]
        rank = max(ranks, default=-len(_RESPONSE_WORDS))
        kind = is_rating(frame[name]), not is_factor(frame[name]), sizes[name] > _MOST_LEVELS
        return names_a_response(name), rank, *kind

    usable = [
        name
        for name in variables
        if not is_factor(frame[name]) or sizes[name] == 2 or frame[name].cat.ordered
    ]
    if not usable:
        raise InputError(
            "No column can serve as a response, which holds varying numbers, two categories or "
            "ordered levels. See the options of `posterity init --help` if the file was misread."
        )
    return max(reversed(usable), key=merit)


def _family(response: pd.Series, size: int) -> str:
    if is_factor(response):
        return "bernoulli" if len(response.cat.categories) == 2 else "cumulative(logit)"
    if response.dropna().isin([0, 1]).all():
        return "bernoulli"
    if _is_whole(response) and response.min() >= 0 and "count" in _words(str(response.name)):
        return "negbinomial"
    is_score = _is_whole(response) and response.abs().max() <= _HIGHEST_RATING
    return "cumulative(logit)" if is_score and 2 * size <= len(response) else "gaussian"


def _is_crossed(factors: pd.DataFrame) -> bool:
    combinations = math.prod(factors.nunique())
    return bool(len(factors.drop_duplicates()) == combinations < len(factors))
