import re
from string import ascii_lowercase as LETTERS

import pytest

from posterity.data.table import Needs
from posterity.design.formula import parse_formula
from posterity.errors import InputError


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("1", "1"),
        ("a + a + b", "1 a b"),
        ("a * b + c", "1 a b c a:b"),
        ("0 + a:b", "a:b"),
        ("-1 + a", "a"),
        ("a - 1 + 1", "1 a"),
        ("a - 0", "1 a"),
        ("a / b / c", "1 a a:b a:b:c"),
        ("(a + b) / c", "1 a b a:b:c"),
        ("a / (b + c)", "1 a a:b a:c"),
        ("(a + b + c)^2 - b:a", "1 a b c a:c b:c"),
        ("(a + b)^999999999", "1 a b a:b"),
        ("a * b - (a + b)", "1 a:b"),
        ("a:a + log( x+1 ) + log(x + 1.0)", "1 a log(x + 1)"),
        ("poly(x, degree = 2) + poly(x, 2)", "1 poly(x, 2)"),
        ("`a b`:größe + log(`a b`)", "1 log(`a b`) a b:größe"),
    ],
)
def test_expands_terms_in_the_order_of_r(right, terms):
    formula = parse_formula(f"y ~ {right}")
    assert " ".join(["1"] * formula.intercept + [term.name for term in formula.terms]) == terms


def test_sorts_the_parts_of_a_formula():
    formula = parse_formula(
        "y | trials(n) ~ mo(m) + cs(a) + factor(f) + offset(log(t)) + (0 + x || g / f)"
    )
    assert (formula.response.name, formula.trials.name) == ("y", "n")
    assert [(term.name, term.specific, term.monotonic) for term in formula.terms] == [
        ("factor(f)", False, False),
        ("a", True, False),
        ("mo(m)", False, True),
    ]
    assert [offset.name for offset in formula.offsets] == ["log(t)"]
    assert [(g.name, g.intercept, g.correlated) for g in formula.groups] == [
        ("g", False, False),
        ("g:f", False, False),
    ]
    assert set(formula.predictors) == set("maftxg")
    assert formula.group_columns == ("g",)
    assert formula.needs == Needs(frozenset("ynmaftxg"), labels=frozenset("fg"))


def test_a_one_sided_formula_has_no_response():
    formula = parse_formula("~ x")
    assert (formula.response, formula.predictors) == (None, ("x",))


@pytest.mark.parametrize(
    ("text", "faulty", "message"),
    [
        ("y + x", "y + x", "needs a `~`"),
        ("y ~ x ~ z", "~", "one too many"),
        ("y ~ a b", "b", "operator"),
        ("y ~ a + * b", "*", "missing here"),
        ("y ~ a %in% b", "%", "no meaning here"),
        ("y ~ `a", "`", "opens no name"),
        ("y ~ a)", ")", "out of place"),
        ("y ~ .", ".", "Name each one"),
        ("y ~ x / 10", "10", "inside `I()`"),
        ("y ~ 1 / x", "1", "inside `I()`"),
        ("y ~ x^2", "^", "I(x^2)"),
        ("y ~ (a + b)^c", "c", "whole number"),
        ("y ~ a * b - a:bb", "bb", "taken away"),
        ("y ~ logg(x)", "logg(x)", "Did you mean `log`?"),
        ("y ~ log(x, 2)", "log(x, 2)", "one argument"),
        ("y ~ I(x > 0)", ">", "not arithmetic"),
        ("y ~ I(2)", "I(2)", "no column"),
        ("y ~ poly(x, 1.5)", "poly(x, 1.5)", "whole degree"),
        ("y ~ mo(log(x))", "mo(log(x))", "one column"),
        ("y ~ s(x)", "s(x)", "no splines"),
        ("y ~ a:cs(x)", "cs(x)", "term of its own"),
        ("y ~ (cs(x) | g)", "cs(x)", "term of its own"),
        ("y ~ cs(mo(x))", "mo(x)", "not supported"),
        ("y ~ (mo(x) | g)", "mo(x)", "not supported"),
        ("y ~ x + 1 | g", "|", "in parentheses"),
        ("y ~ x * (1 | g)", "|", "in parentheses"),
        ("y ~ (0 | g)", "0", "no effects"),
        ("y ~ (1 | log(g))", "log(g)", "named by columns"),
        ("y | weights(w) ~ x", "weights(w)", "`data.counts`"),
        ("y + z ~ x", "y + z", "inside `I()`"),
        ("mo(y) ~ x", "mo(y)", "for predictors"),
        ("log(y) ~ x + y", "y", "is the response"),
    ],
)
def test_a_mistake_is_underlined(text, faulty, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        parse_formula(text)
    shown, carets = str(refusal.value).splitlines()[2:4]
    assert shown[carets.index("^") : len(carets)] == faulty


@pytest.mark.parametrize(
    "right",
    [
        f"({' + '.join(LETTERS)})^26",
        " * ".join(LETTERS),
        f"(1 | {' * '.join(LETTERS)})",
        f"({' * '.join(LETTERS[:10])} | {' * '.join(LETTERS[:10])})",
        ":".join([f"({'*'.join(LETTERS[:10])})"] * 400),
        "poly(x, 1000)",
    ],
    ids=range(6),
)
def test_an_explosive_formula_meets_a_limit(right):
    with pytest.raises(InputError, match="the limit is"):
        parse_formula(f"response ~ {right}")


def test_cs_takes_a_sum_of_terms():
    assert parse_formula("y ~ cs(a + b)").terms == parse_formula("y ~ cs(a) + cs(b)").terms
