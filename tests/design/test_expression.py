"""Any text gives a result or our own error, from every reader of the grammar."""

import contextlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posterity.design.call import parse_call
from posterity.design.formula import parse_formula
from posterity.design.hypothesis import parse_hypothesis
from posterity.design.schemes import make_coding
from posterity.errors import InputError
from tests.support.designs import learnt, mixed_table

pytestmark = pytest.mark.filterwarnings("error")
quick = settings(max_examples=120, derandomize=True, deadline=None, database=None)

TABLE = mixed_table(30)
PARAMETERS = ["b_a", "b_b", "b_a:b", "b_a-1", "bcs_x[1]", "b_x", "b_z", "b_m", "b_g", "sigma"]
NUMBERS = ["0", "1", "2", "0.5", "1e300", "1e999"]
ATOMS = ["a", "b", "x", "z", "m", "g", "`a`", *NUMBERS]
OPERATORS = [*"+++--**//::^|~=<,", "||"]
FUNCTIONS = ["", "", "log", "exp", "sqrt", "I", "scale", "poly", "mo", "cs", "offset", "factor"]


def expressions(atoms=ATOMS, operators=OPERATORS, functions=FUNCTIONS):
    def grown(parts):
        return st.one_of(
            st.builds("{} {} {}".format, parts, st.sampled_from(operators), parts),
            st.builds("{}({})".format, st.sampled_from(functions), parts),
            parts.map("-{}".format),
        )

    return st.recursive(st.sampled_from(atoms), grown, max_leaves=6)


EXPRESSIONS = expressions()
LINEAR = expressions(["a", "b", "x", "2", "0", "0.5"], "++--*/", [""])
JUMBLES = st.lists(st.sampled_from([*ATOMS, *OPERATORS, *FUNCTIONS, *"()` []"])).map("".join)
READERS = [
    parse_formula,
    lambda text: parse_formula(f"y ~ {text}"),
    parse_call,
    lambda text: parse_call(f"normal({text})"),
    lambda text: parse_hypothesis(text, PARAMETERS),
    lambda text: parse_hypothesis(f"{text} > 0", PARAMETERS),
    lambda text: make_coding("F", ("a", "b", "x"), {"first": text}),
]


@quick
@given(st.text() | JUMBLES | EXPRESSIONS)
def test_any_text_is_read_or_refused_with_a_reason(text):
    for read in READERS:
        try:
            outcome = read(text)
        except InputError as error:
            outcome = str(error)
        assert outcome


@quick
@given(EXPRESSIONS)
def test_any_formula_that_is_accepted_gives_finite_named_columns(text):
    with contextlib.suppress(InputError):
        design = learnt(f"y ~ {text}", TABLE)
        matrix = design.matrices(TABLE).population
        assert matrix.shape == (len(TABLE), len(design.population))
        assert np.isfinite(matrix).all()
        assert all(design.notes)
        assert all(column.meaning for column in (*design.population, *design.monotonic))


@quick
@given(LINEAR, LINEAR)
def test_a_linear_form_gives_the_value_of_its_hypothesis(left, right):
    values = {"b_a": np.array([0.3]), "b_b": np.array([-1.7]), "b_x": np.array([2.9])}
    with contextlib.suppress(InputError):
        hypothesis = parse_hypothesis(f"{left} = {right}", list(values))
        if form := hypothesis.linear():
            total = form[1] + sum(weight * values[name] for name, weight in form[0].items())
            assert hypothesis.evaluate(values.__getitem__) == pytest.approx(total)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 - 2 - 3", -4),
        ("8 / 4 / 2 * 3", 3),
        ("2^3^2", 512),
        ("-2^2", -4),
        ("2^-1 * 3", 1.5),
        ("2 * -3 + 1", -5),
        ("2 ** 3", 8),
        ("log(2) + .5e1", math.log(2) + 5),
    ],
)
def test_operators_bind_as_in_r(text, value):
    assert parse_call(f"f({text})") == ("f", (pytest.approx(value),))


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("code", ["open({path!r}, 'w')", "I(open({path!r}, 'w'))", "(1).__class__"])
def test_nothing_is_evaluated(read, code, tmp_path):
    with pytest.raises(InputError):
        read(code.format(path=str(tmp_path / "made")))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("text", ["(" * 4000 + "a", "-" * 9000 + "a", "a^" * 4000, "a+" * 6000])
def test_deep_or_long_text_meets_a_limit(read, text):
    with pytest.raises(InputError, match="the limit is"):
        read(text)


def test_a_long_sum_is_not_deep():
    assert parse_call(f"f({'+'.join('1' * 4000)})") == ("f", (4000,))
