"""R's algebra of terms: what `+ - * / : ^` make of variables, and in which order."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from posterity.design.expression import Chain, Node, Number, Parenthesised, Prefixed, Token
from posterity.design.variables import Variable, read_variable
from posterity.errors import suggestion
from posterity.limits import CROSSINGS, TERMS

# While a formula is expanded, a term is a bit mask over the variables in their order of appearance.
_Masks = list[int]


@dataclass(frozen=True)
class Term:
    """A variable, or an interaction of several. A `specific` term was written inside `cs()`."""

    variables: tuple[Variable, ...]
    specific: bool = False

    @property
    def name(self) -> str:
        return ":".join(variable.name for variable in self.variables)

    @property
    def monotonic(self) -> bool:
        return any(variable.kind == "mo" for variable in self.variables)


def summands(node: Node, added: bool = True) -> list[tuple[bool, Node]]:
    """Return the parts of a sum, each with whether it is added or taken away."""
    if isinstance(node, Prefixed) and node.operator.kind in "+-":
        return summands(node.operand, added == (node.operator.kind == "+"))
    if isinstance(node, Chain) and node.operator.kind in "+-":
        parts = summands(node.first, added)
        for operator, operand in node.rest:
            parts += summands(operand, added == (operator.kind == "+"))
        return parts
    return [(added, node)]


def expand(parts: Iterable[tuple[bool, Node]]) -> tuple[bool, tuple[Term, ...]]:
    """Return whether a sum keeps the intercept, and its terms: main effects first, as in R."""
    expander = _Expander()
    masks = sorted(expander.sum(parts), key=int.bit_count)
    return expander.intercept, tuple(expander.term(mask) for mask in masks)


def in_order_of_use(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Order each term's variables by their first use in `terms`, as brms names interactions."""
    rank: dict[Variable, int] = {}
    ordered = []
    for term in terms:
        for variable in term.variables:
            rank.setdefault(variable, len(rank))
        ordered.append(Term(tuple(sorted(term.variables, key=rank.__getitem__))))
    return tuple(ordered)


class _Expander:
    """Expands one sum, keeping track of its variables and its intercept."""

    def __init__(self) -> None:
        self.intercept = True
        self._bits: dict[Variable, int] = {}
        self._crossings = 0

    def term(self, mask: int) -> Term:
        return Term(tuple(variable for variable, bit in self._bits.items() if bit & mask))

    def sum(self, parts: Iterable[tuple[bool, Node]], positive: bool = True) -> _Masks:
        total: dict[int, None] = {}
        for added, node in parts:
            known = len(self._bits)
            masks = self._summand(node, positive == added)
            if added:
                total.update(dict.fromkeys(masks))
                TERMS.check(len(total), "The formula")
                continue
            self._refuse_unknown(known)
            for mask in masks:
                total.pop(mask, None)
        return list(total)

    def _refuse_unknown(self, known: int) -> None:
        """Refuse to take away a variable that was never added: it is likely to be misspelt."""
        if len(self._bits) > known:
            *earlier, unknown = islice(self._bits, known + 1)
            raise unknown.span.error(
                f"`{unknown.name}` is taken away, but no term before it has it.",
                suggestion(unknown.name, (variable.name for variable in earlier))
                + " To subtract numbers, write `I(a - b)`.",
            )

    def _summand(self, node: Node, positive: bool) -> _Masks:
        if isinstance(node, Number) and node.value in (0, 1):
            self.intercept = positive == bool(node.value)
            return []
        if isinstance(node, Parenthesised):
            return self.sum(summands(node.inner), positive)
        if not isinstance(node, Chain | Prefixed):
            return [self._bits.setdefault(read_variable(node), 1 << len(self._bits))]
        if isinstance(node, Prefixed) or node.operator.kind not in ("*", "/", ":", "^"):
            raise node.operator.span.error(
                f"`{node.operator.span.text}` is out of place.",
                "Add each group term whole and in parentheses, as in `y ~ x + (1 + x | group)`."
                if "|" in node.operator.kind
                else "Join terms with + - * / : or ^.",
            )
        masks = self._operand(node.first)
        for operator, operand in node.rest:
            masks = self._joined(masks, operator, operand)
        return masks

    def _operand(self, node: Node) -> _Masks:
        if masks := self.sum(summands(node)):
            return masks
        raise node.span.error(
            "This holds no variable, so it cannot be part of an interaction.",
            "Put arithmetic inside `I()`, as in `I(1 / x)`.",
        )

    def _joined(self, left: _Masks, operator: Token, operand: Node) -> _Masks:
        if operator.kind == "^":
            return self._power(left, operator, operand)
        right = self._operand(operand)
        if operator.kind == "/":
            outer = 0
            for mask in left:
                outer |= mask
            return self._products([outer], right, after=left)
        return self._products(left, right, after=left + right if operator.kind == "*" else [])

    def _products(self, left: _Masks, right: _Masks, after: _Masks) -> _Masks:
        """Return `after` and then each interaction, stopping as soon as there are too many."""
        self._crossings += len(left) * len(right)
        CROSSINGS.check(self._crossings, "Even partly expanded, the formula")
        masks = dict.fromkeys(after)
        for first in left:
            masks.update(dict.fromkeys(first | second for second in right))
            TERMS.check(len(masks), "Even partly expanded, the formula")
        return list(masks)

    def _power(self, base: _Masks, operator: Token, exponent: Node) -> _Masks:
        if (
            not isinstance(exponent, Number)
            or not exponent.value.is_integer()
            or exponent.value < 1
        ):
            raise exponent.span.error(
                "The order of interactions must be a whole number of 1 or more.",
                "Write it like `(a + b + c)^2`, or use `I()` for arithmetic.",
            )
        if len(base) == 1 and exponent.value > 1:
            raise operator.span.error(
                "In a formula `^` crosses terms, so on a single one it would do nothing.",
                "For a power, write `I(x^2)` or `poly(x, 2)`.",
            )
        masks = base
        for _ in range(int(exponent.value) - 1):
            previous, masks = masks, self._products(base, masks, after=[])
            if len(masks) == len(previous):
                break
        return masks
