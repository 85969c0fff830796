"""The text of the commented analysis file that `posterity init` writes."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
import tomlkit

from posterity.cli.guessing import Guess, names_a_response
from posterity.design.levels import is_factor, learn_levels
from posterity.errors import listed
from posterity.spec.schema import SCHEMA_FILE
from posterity.spec.source import DataSpec

_WIDTH = 88
_FAMILIES = {
    "gaussian": 'For outliers try "student", and for skewed positive values "lognormal".',
    "bernoulli": "The response has two values, so this is a logistic regression.",
    "negbinomial": 'The response is a count. "poisson" allows less spread.',
    "cumulative(logit)": 'The response has few, ordered values. For a measurement use "gaussian".',
}


def starter_text(
    name: str, data: DataSpec, guess: Guess, frame: pd.DataFrame, unclear: Sequence[str]
) -> str:
    """Return an analysis file for `guess`. `unclear` names the columns that could not be typed."""
    blocks = [
        _opening(name),
        _data(data, guess, unclear),
        _response(frame[guess.response]),
        *(_factor(frame[factor]) for factor in guess.factors),
        _models(guess),
        _anova(guess),
    ]
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks))) + "\n"


def _comment(text: str) -> list[str]:
    printable = "".join(c if c.isprintable() else " " for c in text)
    return textwrap.wrap(printable, _WIDTH, initial_indent="# ", subsequent_indent="# ")


def _setting(key: str, value: object) -> str:
    return tomlkit.dumps({key: value}).strip()


def _effect(name: str, **keys: object) -> str:
    return f"effects.{name} = {{ {', '.join(_setting(*item) for item in keys.items())} }}"


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z]\w*", name) else f"`{name.replace('`', '``')}`"


def _joined(operator: str, names: Iterable[str]) -> str:
    return operator.join(map(_quoted, names))


def _opening(name: str) -> Iterator[str]:
    yield f"#:schema {SCHEMA_FILE.as_uri()}"
    yield from _comment(
        "A first analysis, guessed from the columns' names and values. Edit it to match your "
        "study. `posterity check` shows how it is understood, and `posterity run` fits it."
    )
    yield _setting("name", name)


def _data(data: DataSpec, guess: Guess, unclear: Sequence[str]) -> Iterator[str]:
    yield "[data]"
    for key, value in data.model_dump(mode="json", exclude_defaults=True).items():
        yield _setting(key, value)
    if guess.counts:
        yield f"{_setting('counts', guess.counts)}  # each row stands for this many observations"
    if not data.missing:
        yield '# missing = ["9999", "n/a"]  # codes for missing, besides an empty cell and NA'
    yield '# query = "select * from source where ..."  # filter rows or compute columns'
    if unclear:
        yield from _comment(
            f"Left out, as neither plain numbers nor clear labels: {listed(unclear)}. Put one in "
            "a formula, and `posterity check` says what to mend."
        )


def _response(column: pd.Series) -> Iterator[str]:
    if is_factor(column):
        yield from _levels(column, "from lowest to highest")


def _levels(column: pd.Series, remark: str) -> Iterator[str]:
    yield f"[factors.{tomlkit.key(str(column.name)).as_string()}]"
    yield f"{_setting('levels', list(learn_levels(column.dropna())))}  # {remark}"


def _factor(column: pd.Series) -> Iterator[str]:
    if not is_factor(column):
        yield "# These numbers look like codes. Remove this table if they are amounts."
    if is_factor(column) and names_a_response(str(column.name)):
        yield from _comment(
            "If this is the response, list its levels from lowest to highest, put it before the "
            '`~` of each formula, and set family = "cumulative(logit)".'
        )
    yield from _levels(column, "the first is the reference")
    yield '# contrasts = "sum"  # or "repeated", "helmert", "poly", or { name = "b ~ a" }'


def _formula(guess: Guess, *terms: str) -> str:
    right = " + ".join(filter(None, terms)) or "1"
    return _setting("formula", f"{_quoted(guess.response)} ~ {right}")


def _fixed_terms(guess: Guess) -> tuple[str, str]:
    return _joined(" * " if guess.crossed else " + ", guess.factors), _joined(
        " + ", guess.covariates
    )


def _group_term(guess: Guess, group: str) -> str:
    slopes = [slope[1] for slope in guess.slopes if slope[0] == group and len(slope) == 2]
    return f"({' + '.join(['1', *map(_quoted, slopes)])} | {_quoted(group)})"


def _models(guess: Guess) -> Iterator[str]:
    groups = [_group_term(guess, group) for group in guess.groups]
    yield "[models.main]"
    yield _formula(guess, *_fixed_terms(guess), *groups)
    yield from _comment(_FAMILIES[guess.family])
    yield _setting("family", guess.family)
    yield '# priors = { b = "normal(0, 1)" }  # the defaults are weak, and scaled to the data'
    yield '# hypotheses.positive = "COEFFICIENT > 0"  # `posterity check` lists the coefficients'
    if guess.factors:
        yield _effect("predicted", type="predictions", by=list(guess.factors[:2]))
        yield _effect("differences", type="comparisons", variable=guess.factors[0])
    elif guess.covariates:
        yield _effect("slope", type="slopes", variable=guess.covariates[0])
    if guess.factors or guess.covariates:
        yield ""
        yield "# Models of one response are compared by how well they predict it."
        yield "[models.baseline]"
        yield _formula(guess, *groups)
        yield _setting("family", guess.family)


def _anova(guess: Guess) -> Iterator[str]:
    if not guess.anova:
        return
    yield "# Default Bayes factors for each term, with the classical table beside them."
    if guess.slopes:
        yield "# A term such as (1 | ID:A) lets the effect of A differ from one ID to the next."
    yield "[anova.factors]"
    random = [(group,) for group in guess.groups] + list(guess.slopes)
    factors, _ = _fixed_terms(guess)
    yield _formula(guess, factors, *(f"(1 | {_joined(':', term)})" for term in random))
