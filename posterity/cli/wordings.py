"""Common scales in words, by which `posterity init` puts a factor's levels in order."""

import re

import pandas as pd

from posterity.design.levels import is_factor

# Each runs from low to high, and `/` parts the words that can take one place.
_RATINGS = (
    "strongly disagree, disagree, somewhat disagree/slightly disagree, neutral/undecided/"
    "neither agree nor disagree, somewhat agree/slightly agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, somewhat dissatisfied, neutral, somewhat satisfied, "
    "satisfied, very satisfied",
    "never, rarely/seldom, sometimes/occasionally, often/frequently, very often/usually, always",
    "not at all, a little/slightly, somewhat/moderately, quite a bit/very, a lot/extremely",
    "very poor/very bad, poor/bad, fair/average, good, very good, excellent",
    "much worse, worse, same/unchanged/no change, better/improved, much better/much improved",
    "none/absent/recovered, mild/slight/some, moderate, marked/severe, died/dead",
    "too little, about right, too much",
)
_AMOUNTS = "none, very low, low, medium/moderate, high, very high"
_FEWEST_LEVELS = 3


def in_order(column: pd.Series) -> pd.Series:
    """Declare the order of a factor whose levels all come from one common scale."""
    if not is_factor(column) or column.cat.ordered:
        return column
    orders = (_order(column, scale) for scale in (*_RATINGS, _AMOUNTS))
    order = next(filter(None, orders), None)
    return column.cat.reorder_categories(order, ordered=True) if order else column


def is_rating(column: pd.Series) -> bool:
    """Whether a column holds answers on a common scale. Low to high may as well be a dose."""
    return is_factor(column) and any(_order(column, scale) for scale in _RATINGS)


def _order(column: pd.Series, scale: str) -> list[str] | None:
    places = {word: i for i, words in enumerate(scale.split(", ")) for word in words.split("/")}
    levels = column.cat.categories
    found = {
        places[word]: level
        for level in levels[: len(places)]
        if (word := re.sub(r"[\W_]+", " ", level.lower())) in places
    }
    is_on_scale = len(found) == len(levels) >= _FEWEST_LEVELS
    return [found[place] for place in sorted(found)] if is_on_scale else None
