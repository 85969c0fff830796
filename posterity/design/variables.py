"""The variables of a formula: columns, and functions of columns."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from posterity.design.arithmetic import FUNCTIONS, check_arithmetic, only_argument
from posterity.design.expression import (
    NAME,
    Call,
    Name,
    Node,
    Number,
    Parenthesised,
    Prefixed,
    Span,
    sides,
    walk,
)
from posterity.errors import suggestion
from posterity.limits import POLY_DEGREE

Kind = Literal["column", "transform", "poly", "factor", "mo"]

_TRANSFORMS = (*FUNCTIONS, "center", "scale", "I")
_FUNCTIONS = (*_TRANSFORMS, "poly", "factor", "mo", "cs", "offset")
_SMOOTHS = ("s", "t2", "te", "gp", "bs", "ns", "rcs")
# How brms spells a function's punctuation inside a parameter's name.
_BRMS_SPELLING = str.maketrans({"+": "P", "-": "M", "*": "MU", "/": "D", "^": "E"})
_BRMS_SPELLING |= dict.fromkeys(map(ord, " (),"), "")


@dataclass(frozen=True)
class Variable:
    """`name` is shown to users, as in "log(x)"; `label` goes in parameters' names, as "logx".

    `node` computes its values, or those that a polynomial of some `degree` is taken of.
    """

    name: str
    kind: Kind
    label: str = field(compare=False)
    columns: tuple[str, ...] = field(compare=False)
    span: Span = field(compare=False, repr=False)
    node: Node = field(compare=False, repr=False)
    degree: int = 0


def read_variable(node: Node) -> Variable:
    """Return the variable that a column's name or a function call stands for."""
    if isinstance(node, Name):
        if node.span.text == ".":
            raise node.span.error("`.` does not stand for the other columns.", "Name each one.")
        return Variable(node.name, "column", node.name, (node.name,), node.span, node)
    if not isinstance(node, Call):
        raise node.span.error(
            "A column, or a function of columns, belongs here.",
            "Put arithmetic inside `I()`, as in `I(x / 10)`.",
        )
    variable = _polynomial(node) if node.function == "poly" else _variable(node, _kind(node))
    if not variable.columns:
        raise node.span.error("This uses no column.", "Name a column in it, or remove it.")
    return variable


def read_argument(call: Call) -> Variable:
    """Return what `offset()` or `trials()` holds, which may be arithmetic or a constant."""
    inner = only_argument(call)
    check_arithmetic(inner, _TRANSFORMS)
    return read_variable(inner) if isinstance(inner, Name) else _variable(inner, "transform")


def spelt(node: Node) -> str:
    """Return `node` as text with regular spacing, so that equal expressions read the same."""
    return _written(node, lambda name: name if re.fullmatch(NAME, name) else f"`{name}`", str)


def _kind(call: Call) -> Kind:
    if call.function in ("factor", "mo"):
        if not isinstance(only_argument(call), Name):
            raise call.span.error(
                f"`{call.function}` takes the name of one column.",
                "Compute that column in `data.query`.",
            )
        return "mo" if call.function == "mo" else "factor"
    if call.function in ("cs", "offset"):
        raise call.span.error(
            f"`{call.function}()` must be a population-level term of its own.",
            f"Add it with `+`. An interaction goes inside it, as in `{call.function}(a * b)`.",
        )
    if call.function in _SMOOTHS:
        raise call.span.error(
            "Formulas have no splines or other smooths.", "For a curve, write `poly(x, 3)`."
        )
    if call.function not in _TRANSFORMS:
        raise call.span.error(
            f"Formulas have no function `{call.function}`.",
            f"{suggestion(call.function, _FUNCTIONS)} `data.query` can compute any other column.",
        )
    check_arithmetic(call, _TRANSFORMS)
    return "transform"


def _polynomial(call: Call) -> Variable:
    """Read `poly(x, k)` or `poly(x, degree = k)`."""
    degree = call.arguments[1] if len(call.arguments) == 2 else None
    if degree and (named := sides(degree, "=")) and named[0].span.text == "degree":
        degree = named[2]
    if not isinstance(degree, Number) or not degree.value.is_integer() or degree.value < 1:
        raise call.span.error(
            "`poly` takes a column and a whole degree of 1 or more.", "Write it like `poly(x, 2)`."
        )
    POLY_DEGREE.check(int(degree.value), f"`{call.span.text}`")
    argument = call.arguments[0]
    check_arithmetic(argument, _TRANSFORMS)
    variable = _variable(replace(call, arguments=(argument, degree)), "poly")
    return replace(variable, node=argument, degree=int(degree.value))


def _variable(node: Node, kind: Kind) -> Variable:
    columns = tuple(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Name)))
    label = _written(node, str, lambda signs: signs.translate(_BRMS_SPELLING))
    return Variable(spelt(node), kind, label, columns, node.span, node)


def _written(tree: Node, names: Callable[[str], str], signs: Callable[[str], str]) -> str:
    def text(node: Node) -> str:
        match node:
            case Number():
                return signs(f"{node.value:.15g}")
            case Name():
                return names(node.name)
            case Call():
                arguments = signs(", ").join(map(text, node.arguments))
                return node.function + signs("(") + arguments + signs(")")
            case Parenthesised():
                return signs("(") + text(node.inner) + signs(")")
            case Prefixed():
                return signs(node.operator.kind) + text(node.operand)
        return text(node.first) + "".join(
            signs("^" if operator.kind == "^" else f" {operator.kind} ") + text(operand)
            for operator, operand in node.rest
        )

    return text(tree)
