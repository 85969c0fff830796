"""Trees read as arithmetic: checking them, their values, and their linear form."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from posterity.arrays import Floats
from posterity.design.expression import (
    Call,
    Chain,
    Name,
    Node,
    Number,
    Parenthesised,
    Prefixed,
    Token,
    walk,
)
from posterity.errors import suggestion

FUNCTIONS: dict[str, np.ufunc] = {"exp": np.exp, "log": np.log, "log1p": np.log1p, "sqrt": np.sqrt}
_OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}

CallValue = Callable[[Call, Floats], Floats]


@dataclass(frozen=True)
class Linear:
    """A weighted sum of names, plus a constant."""

    weights: dict[str, float]
    constant: float = 0.0

    def plus(self, other: "Linear") -> "Linear":
        summed = {name: self.weights.get(name, 0.0) + w for name, w in other.weights.items()}
        return Linear(self.weights | summed, self.constant + other.constant)

    def times(self, factor: float) -> "Linear":
        scaled = {name: weight * factor for name, weight in self.weights.items()}
        return Linear(scaled, self.constant * factor)


def check_arithmetic(tree: Node, functions: Collection[str] = FUNCTIONS) -> None:
    """Refuse anything but numbers, names, `+ - * / ^` and one-argument `functions`."""
    for node in walk(tree):
        if isinstance(node, Prefixed | Chain) and node.operator.kind not in _OPERATORS:
            span = node.operator.span
            raise span.error(f"`{span.text}` is not arithmetic.", "Here, use only + - * / and ^.")
        if isinstance(node, Call):
            if node.function not in functions:
                raise node.span.error(
                    f"There is no function `{node.function}` here.",
                    suggestion(node.function, functions),
                )
            only_argument(node)


def only_argument(call: Call) -> Node:
    """Return the argument of a function that takes exactly one."""
    if len(call.arguments) != 1:
        raise call.span.error(
            f"`{call.function}` takes one argument, not {len(call.arguments)}.",
            f"Write it as `{call.function}(x)`.",
        )
    return call.arguments[0]


def apply_function(call: Call, argument: Floats) -> Floats:
    """Apply the one of `FUNCTIONS` that `call` names."""
    return np.asarray(FUNCTIONS[call.function](argument))


def compute(
    tree: Node, name_value: Callable[[Name], Floats], call_value: CallValue = apply_function
) -> Floats:
    """Return the value of a checked tree. Where it is undefined, that is NaN or infinite."""

    def value(node: Node) -> Floats:
        match node:
            case Number():
                return np.asarray(node.value)
            case Name():
                return name_value(node)
            case Call():
                return call_value(node, value(node.arguments[0]))
            case Parenthesised():
                return value(node.inner)
            case Prefixed():
                return np.asarray(_OPERATORS[node.operator.kind](0.0, value(node.operand)))
        total = value(node.first)
        for operator, operand in node.rest:
            total = _OPERATORS[operator.kind](total, value(operand))
        return total

    with np.errstate(all="ignore"):
        return value(tree)


def constant(tree: Node) -> float:
    """Return the value of a checked tree that must be one finite number."""

    def refuse(name: Name) -> Floats:
        raise name.span.error(f"`{name.name}` is not a number.", "Put a number in its place.")

    value = float(compute(tree, refuse))
    if not np.isfinite(value):
        raise tree.span.error(f"This comes to {value}.", "Use a finite number.")
    return value


def has_names(tree: Node) -> bool:
    return any(isinstance(node, Name) for node in walk(tree))


def linear_form(tree: Node, resolve: Callable[[Name], str]) -> Linear | None:
    """Return a checked tree as a weighted sum of resolved names, or None if it is not one."""
    if not has_names(tree):
        return Linear({}, constant(tree))
    match tree:
        case Name():
            return Linear({resolve(tree): 1.0})
        case Parenthesised():
            return linear_form(tree.inner, resolve)
        case Prefixed():
            return _combined(Linear({}), tree.operator, linear_form(tree.operand, resolve))
        case Chain():
            total = linear_form(tree.first, resolve)
            for operator, operand in tree.rest:
                total = _combined(total, operator, linear_form(operand, resolve))
            return total
    return None


def linear_difference(left: Node, right: Node, resolve: Callable[[Name], str]) -> Linear | None:
    """Return the linear form of `left` minus `right`, if both have one."""
    first, second = linear_form(left, resolve), linear_form(right, resolve)
    if first is None or second is None:
        return None
    form = first.plus(second.times(-1))
    if not np.isfinite([form.constant, *form.weights.values()]).all():
        raise left.span.to(right.span).error("This overflows.", "Use smaller numbers.")
    return form


def _combined(left: Linear | None, operator: Token, right: Linear | None) -> Linear | None:
    if left is None or right is None:
        return None
    if operator.kind in "+-":
        return left.plus(right.times(1 if operator.kind == "+" else -1))
    if operator.kind == "*" and not left.weights:
        return right.times(left.constant)
    if right.weights:
        return None
    if operator.kind == "*":
        return left.times(right.constant)
    if operator.kind == "^":
        return left if right.constant == 1 else None
    if right.constant == 0:
        raise operator.span.error("This divides by zero.", "Divide by another number.")
    return left.times(1 / right.constant)
