"""Model formulas: a response, population-level terms, group terms and offsets."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from posterity.data.table import Needs
from posterity.design.arithmetic import only_argument
from posterity.design.expression import Call, Node, Parenthesised, Prefixed, Span, parse, sides
from posterity.design.terms import Term, expand, in_order_of_use, summands
from posterity.design.variables import Variable, read_argument, read_variable
from posterity.limits import TERMS


@dataclass(frozen=True)
class GroupTerm:
    """Effects that vary `by` a column, or by each combination of several."""

    by: Term
    intercept: bool
    terms: tuple[Term, ...]
    correlated: bool
    span: Span = field(compare=False, repr=False)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that name the groups."""
        return _columns(self.by.variables)

    @property
    def name(self) -> str:
        return ":".join(self.columns)


@dataclass(frozen=True)
class Formula:
    """A parsed formula. Its terms are expanded, with main effects first."""

    text: str
    response: Variable | None
    trials: Variable | None
    intercept: bool
    terms: tuple[Term, ...]
    groups: tuple[GroupTerm, ...]
    offsets: tuple[Variable, ...]

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables of every term, those of group effects included."""
        terms = (*self.terms, *(term for group in self.groups for term in group.terms))
        return tuple(dict.fromkeys(variable for term in terms for variable in term.variables))

    @property
    def predictors(self) -> tuple[str, ...]:
        """Every column on the right side."""
        return _columns((*self.variables, *self.offsets, *self._groupings))

    @property
    def group_columns(self) -> tuple[str, ...]:
        """The columns that do nothing but name groups."""
        others = _columns((*self.variables, *self.offsets))
        return tuple(column for column in _columns(self._groupings) if column not in others)

    @property
    def needs(self) -> Needs:
        used = [*filter(None, (self.response, self.trials)), *self.variables, *self.offsets]
        columns = frozenset(_columns((*used, *self._groupings)))
        values = _columns(variable for variable in used if variable.kind != "factor")
        return Needs(columns, columns.difference(values))

    @property
    def _groupings(self) -> tuple[Variable, ...]:
        return tuple(variable for group in self.groups for variable in group.by.variables)


def parse_formula(text: str) -> Formula:
    """Read a formula such as "y ~ a * b + (1 | g)", or a one-sided one such as "~ x"."""
    tree = parse(text)
    if isinstance(tree, Prefixed) and tree.operator.kind == "~":
        return _formula(text, None, None, tree.operand)
    if split := sides(tree, "~"):
        return _formula(text, *_left_side(split[0]), split[2])
    raise tree.span.error("A formula needs a `~`.", "Write it like `y ~ x`.")


def _left_side(node: Node) -> tuple[Variable, Variable | None]:
    split = sides(node, "|")
    if split is None:
        return _single(node), None
    response, _, addition = split
    if not isinstance(addition, Call) or addition.function != "trials":
        raise addition.span.error(
            "Only `trials()` can follow the response.",
            "Write it like `y | trials(n)`. For rows that stand for several, set `data.counts`.",
        )
    return _single(response), read_argument(addition)


def _single(node: Node) -> Variable:
    variable = read_variable(node)
    if variable.kind in ("poly", "mo"):
        raise node.span.error(f"`{variable.kind}()` is for predictors.", "Remove it here.")
    return variable


def _formula(text: str, response: Variable | None, trials: Variable | None, right: Node) -> Formula:
    plain, specific, offsets = [], [], []
    groups: list[GroupTerm] = []
    for added, node in summands(right):
        if isinstance(node, Call) and node.function == "cs":
            specific += summands(only_argument(node), added)
        elif added and isinstance(node, Call) and node.function == "offset":
            offsets.append(read_argument(node))
        elif added and (bar := _bar(node)):
            groups += _group_terms(*bar, node.span)
            TERMS.check(sum(g.intercept + len(g.terms) for g in groups), "The formula")
        else:
            plain.append((added, node))
    intercept, terms = expand(plain)
    terms = (
        *in_order_of_use(term for term in terms if not term.monotonic),
        *(Term(term.variables, specific=True) for term in _without_mo(expand(specific)[1])),
        *in_order_of_use(term for term in terms if term.monotonic),
    )
    TERMS.check(len(terms), "The formula")
    distinct_offsets = tuple(dict.fromkeys(offsets))
    formula = Formula(text, response, trials, intercept, terms, tuple(groups), distinct_offsets)
    _refuse_response_as_predictor(formula)
    return formula


def _bar(node: Node) -> tuple[Node, str, Node] | None:
    return sides(node.inner, "|", "||") if isinstance(node, Parenthesised) else None


def _group_terms(effects: Node, bar: str, groupings: Node, span: Span) -> list[GroupTerm]:
    intercept, terms = expand(summands(effects))
    if not intercept and not terms:
        raise effects.span.error("This group term has no effects.", "Use `1` for an intercept.")
    _, nested = expand(summands(groupings))
    kinds = {variable.kind for by in nested for variable in by.variables}
    if not nested or not kinds <= {"column", "factor"}:
        raise groupings.span.error(
            "Groups are named by columns.", "Write `(1 | a)`, `(1 | a:b)` or `(1 | a / b)`."
        )
    terms = in_order_of_use(_without_mo(terms))
    return [GroupTerm(by, intercept, terms, bar == "|", span) for by in nested]


def _without_mo(terms: tuple[Term, ...]) -> tuple[Term, ...]:
    if monotonic := [v for term in terms for v in term.variables if v.kind == "mo"]:
        raise monotonic[0].span.error(
            "`mo()` is not supported inside `cs()` or a group term.",
            "Use the column there as a factor or a number.",
        )
    return terms


def _refuse_response_as_predictor(formula: Formula) -> None:
    response = formula.response
    if response is None or len(response.columns) > 1:
        return
    for variable in formula.variables:
        if variable.columns == response.columns:
            raise variable.span.error(
                f"`{response.columns[0]}` is the response, so it cannot be a predictor too.",
                "Remove it from the right side.",
            )


def _columns(variables: Iterable[Variable]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column for variable in variables for column in variable.columns))
