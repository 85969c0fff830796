import re

import pytest

from posterity.design.call import parse_call
from posterity.errors import InputError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("flat", ("flat", ())),
        ("flat()", ("flat", ())),
        (" student_t(3,-1, 1 / 4) ", ("student_t", (3, -1, 0.25))),
    ],
)
def test_reads_a_name_and_its_numbers(text, expected):
    assert parse_call(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("normal(0, 1", "left open"),
        ("normal(0 1)", "missing before this"),
        ("normal(0, )", "a number is missing"),
        ("normal(0, sd = 1)", "by position"),
        ("normal(0, s)", "`s` is not a number"),
        ("normal(0, 1 / 0)", "comes to inf"),
        ("normal(0, 1:2)", "`:` is not arithmetic"),
        ("2 * normal(0, 1)", "not a name with numbers"),
    ],
)
def test_refuses(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_call(text)
