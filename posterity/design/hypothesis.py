"""Equalities and inequalities over parameters."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from posterity.arrays import Floats
from posterity.design.arithmetic import check_arithmetic, compute, linear_difference
from posterity.design.expression import NAME, NUMBER, QUOTED, Name, Node, Span, parse, sides, walk
from posterity.errors import InputError, listed, suggestion
from posterity.limits import EXPRESSION_LENGTH

_OPTIONAL_PREFIX = re.compile(r"^(?:b|bcs|bsp)_")
# Where a name is not known, this takes all of it, so that the error quotes it whole.
_ANY_NAME = rf"{NAME}(?::[\w.]+|\[[^\]]*\])*"
_PIECE = re.compile(rf"{NUMBER}|(?P<name>{_ANY_NAME})|{QUOTED}|.", re.DOTALL)
_AFTER_A_NAME = re.compile(r"\s*(?:[-+*/^<>=)]|$)")
_MOST_READINGS = 32

# Each way to write a parameter, with the parameters that it could mean.
_Spellings = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Hypothesis:
    """A claim that `left` minus `right` equals zero, or is below or above it."""

    text: str
    relation: str
    left: Node
    right: Node
    full_names: Mapping[str, str]

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.full_names.values()))

    def evaluate(self, lookup: Callable[[str], Floats]) -> Floats:
        """Return left minus right, given each parameter's values by its full name."""
        left, right = (
            compute(side, lambda name: lookup(self.full_names[name.name]))
            for side in (self.left, self.right)
        )
        with np.errstate(all="ignore"):
            return left - right

    def linear(self) -> tuple[dict[str, float], float] | None:
        """Return left minus right as parameters' weights and a constant, if it is linear."""
        form = linear_difference(self.left, self.right, lambda name: self.full_names[name.name])
        if form is None:
            return None
        return {name: weight for name, weight in form.weights.items() if weight}, form.constant


def parse_hypothesis(text: str, names: Sequence[str]) -> Hypothesis:
    """Read a hypothesis about the parameters `names`.

    A name may hold spaces and signs, so text such as "Fa-1" can have several readings.
    Exactly one of them must make sense.
    """
    EXPRESSION_LENGTH.check(len(text), "The hypothesis")
    spellings = _spellings(names)
    readings = list(islice(_maskings(text, spellings), _MOST_READINGS + 1))
    found, errors = [], []
    for masked in readings:
        try:
            found.append(_read(text, masked, spellings))
        except InputError as error:
            errors.append(error)
    if len(found) > 1 or len(readings) > _MOST_READINGS:
        raise Span(text, 0, len(text)).error(
            "This can be read in several ways, as a sign in it may be part of a name.",
            "Put `backticks` round each parameter's name.",
        )
    if not found:
        raise errors[0]
    return found[0]


def _spellings(names: Sequence[str]) -> _Spellings:
    short: dict[str, list[str]] = {}
    for name in names:
        short.setdefault(_OPTIONAL_PREFIX.sub("", name), []).append(name)
    # A full name wins, or a predictor called `sigma` would hide the parameter for good.
    return short | {name: [name] for name in names}


def _maskings(text: str, spellings: _Spellings) -> Iterator[str]:
    """Yield `text` with its names turned into underscores, in every way, longest names first."""
    lengths = sorted({len(spelling) for spelling in spellings if spelling})
    started = [""]
    while started:
        masked = started.pop()
        piece = _PIECE.match(text, len(masked))
        if piece is None:
            yield masked
            continue
        start = piece.start()
        known = [
            length
            for length in lengths
            if start + length <= len(text)
            and (name := text[start : start + length]) in spellings
            and _AFTER_A_NAME.match(text, start + length)
            and not re.fullmatch(NUMBER, name)
        ]
        other = "_" * len(piece[0]) if piece["name"] else piece[0]
        started += [masked + "_" * length for length in known] or [masked + other]


def _read(text: str, masked: str, spellings: _Spellings) -> Hypothesis:
    tree = parse(text, masked)
    split = sides(tree, "=", "<", ">")
    if split is None:
        raise tree.span.error("A hypothesis needs `=`, `<` or `>`.", "Write it like `x > 0`.")
    left, relation, right = split
    check_arithmetic(left)
    check_arithmetic(right)
    full_names = {n.name: _full_name(n, spellings) for n in walk(tree) if isinstance(n, Name)}
    hypothesis = Hypothesis(text, relation, left, right, full_names)
    linear = hypothesis.linear()
    if linear is not None and not linear[0]:
        raise tree.span.error("This depends on no parameter.", "Write it like `x > 0`.")
    return hypothesis


def _full_name(node: Name, spellings: _Spellings) -> str:
    meant = spellings.get(node.name, ())
    if not meant:
        raise node.span.error(
            f"There is no parameter `{node.name}`.", suggestion(node.name, spellings)
        )
    if len(meant) > 1:
        raise node.span.error(f"`{node.name}` could be {listed(meant)}.", "Write its full name.")
    return meant[0]
