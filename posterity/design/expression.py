"""The one closed grammar of formulas, comparisons, hypotheses and priors: text in, a tree out.

Operators bind as in R. Each reader of the tree refuses the ones that mean nothing to it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from posterity.errors import InputError, underlined
from posterity.limits import EXPRESSION_LENGTH, NESTING

NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
NAME = r"(?:[^\W\d]|\.)[\w.]*"
QUOTED = r"`(?:[^`]|``)+`"
_TOKEN = re.compile(
    rf"(?P<number>{NUMBER})|(?P<name>{NAME})|(?P<quoted>{QUOTED})"
    r"|(?P<symbol>\|\||\*\*|[<>=]=|[-+*/:^~|<>=(),])|(?P<stray>\S)"
)
_SYNONYMS = {"**": "^", "==": "=", "<=": "<", ">=": ">"}
_PRECEDENCE = {"~": 1, "|": 2, "||": 2, "=": 3, "<": 3, ">": 3}
_PRECEDENCE |= {"+": 4, "-": 4, "*": 5, "/": 5, ":": 6, "^": 7}
_QUOTING = "Put `backticks` round a name that holds spaces or signs, or starts with a digit."


@dataclass(frozen=True)
class Span:
    """A stretch of what the user wrote."""

    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    def to(self, last: "Span") -> "Span":
        """Return the span from the start of this one to the end of `last`."""
        return Span(self.source, self.start, last.end)

    def error(self, problem: str, fix: str) -> InputError:
        """Return an error that points here."""
        return InputError(problem + underlined(self.source, self.start, self.end) + fix)


@dataclass(frozen=True)
class Token:
    """A number, a name or a symbol; a symbol's `kind` is the symbol itself."""

    kind: str
    span: Span


@dataclass(frozen=True)
class Number:
    span: Span
    value: float


@dataclass(frozen=True)
class Name:
    span: Span
    name: str


@dataclass(frozen=True)
class Call:
    span: Span
    function: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Parenthesised:
    span: Span
    inner: "Node"


@dataclass(frozen=True)
class Prefixed:
    """A sign before an operand, or the `~` of a one-sided formula."""

    span: Span
    operator: Token
    operand: "Node"


@dataclass(frozen=True)
class Chain:
    """Operands joined by operators of one precedence. It is flat, so a long sum is not deep."""

    span: Span
    first: "Node"
    rest: tuple[tuple[Token, "Node"], ...]

    @property
    def operator(self) -> Token:
        """The first operator."""
        return self.rest[0][0]


Node = Number | Name | Call | Parenthesised | Prefixed | Chain


def parse(text: str, masked: str | None = None) -> Node:
    """Return the tree of `text`.

    A `masked` copy of the same length decides where tokens start and end, so that a caller
    who knows the valid names can have one with signs in it read whole.
    """
    EXPRESSION_LENGTH.check(len(text), "The text")
    parser = _Parser(list(_tokens(text, masked or text)))
    tree = parser.expression(0, depth=0)
    parser.expect("end")
    return tree


def sides(node: Node, *operators: str) -> tuple[Node, str, Node] | None:
    """Split `node` at its operator, if that is among `operators`. A second one is refused."""
    if not isinstance(node, Chain) or node.operator.kind not in operators:
        return None
    if len(node.rest) > 1:
        extra = node.rest[1][0].span
        raise extra.error(f"This `{extra.text}` is one too many.", "Keep it to two sides.")
    return node.first, node.operator.kind, node.rest[0][1]


def walk(node: Node) -> Iterator[Node]:
    """Yield `node` and all below it, in reading order."""
    yield node
    children: tuple[Node, ...] = ()
    match node:
        case Call():
            children = node.arguments
        case Parenthesised(inner=child) | Prefixed(operand=child):
            children = (child,)
        case Chain():
            children = (node.first, *(operand for _, operand in node.rest))
    for child in children:
        yield from walk(child)


def _tokens(text: str, masked: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(masked):
        span = Span(text, *match.span())
        kind = str(match.lastgroup)
        if span.text == "`":
            raise span.error("This backtick opens no name.", "Close it after the name.")
        if kind == "stray":
            raise span.error(f"{span.text!r} has no meaning here.", _QUOTING)
        yield Token(_SYNONYMS.get(span.text, span.text) if kind == "symbol" else kind, span)
    yield Token("end", Span(text, len(text), len(text)))


class _Parser:
    """Precedence climbing over a list of tokens that closes with "end"."""

    def __init__(self, tokens: list[Token]) -> None:
        self._pending = tokens[::-1]

    @property
    def _next(self) -> str:
        return self._pending[-1].kind

    def expect(self, kind: str) -> Token:
        token = self._pending.pop()
        if token.kind == kind:
            return token
        if token.kind == "end":
            raise token.span.error("A parenthesis is left open.", "Close it with `)`.")
        if token.kind in (")", ","):
            raise token.span.error(f"This `{token.kind}` is out of place.", "Remove it.")
        raise token.span.error("An operator, such as `+`, is missing before this.", _QUOTING)

    def expression(self, looser: int, depth: int) -> Node:
        """Read up to the first operator whose precedence is `looser` or less."""
        NESTING.check(depth, "The text")
        node = self._operand(depth)
        while (precedence := _PRECEDENCE.get(self._next, 0)) > looser:
            rest = []
            while _PRECEDENCE.get(self._next) == precedence:
                operator = self._pending.pop()
                to_the_right = operator.kind == "^"
                rest.append((operator, self.expression(precedence - to_the_right, depth + 1)))
            node = Chain(node.span.to(rest[-1][1].span), node, tuple(rest))
        return node

    def _operand(self, depth: int) -> Node:
        token = self._pending.pop()
        span = token.span
        match token.kind:
            case "number":
                return Number(span, float(span.text))
            case "name":
                return self._call(span, depth) if self._next == "(" else Name(span, span.text)
            case "quoted":
                return Name(span, span.text[1:-1].replace("``", "`"))
            case "(":
                inner = self.expression(0, depth + 1)
                return Parenthesised(span.to(self.expect(")").span), inner)
            case "+" | "-" | "~":
                operand = self.expression(_PRECEDENCE["~" if token.kind == "~" else ":"], depth + 1)
                return Prefixed(span.to(operand.span), token, operand)
        raise span.error("A name or a number is missing here.", "Add it, or remove what needs it.")

    def _call(self, name: Span, depth: int) -> Call:
        self.expect("(")
        arguments = [] if self._next == ")" else [self.expression(0, depth + 1)]
        while self._next == ",":
            self.expect(",")
            arguments.append(self.expression(0, depth + 1))
        return Call(name.to(self.expect(")").span), name.text, tuple(arguments))
