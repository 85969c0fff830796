"""The `[factors]` tables: levels and their codings."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from posterity.errors import InputError, listed, suggestion
from posterity.limits import CATEGORIES
from posterity.spec.base import KeyMistake, Labels, Spec, as_tuple, is_finite_number

CODINGS = ("treatment", "sum", "repeated", "helmert", "poly", "orthonormal")


def _check_coding(given: Any) -> Any:
    if isinstance(given, str):
        if given not in CODINGS:
            raise InputError(f"There is no coding `{given}`. {suggestion(given, CODINGS)}")
        return given
    if not isinstance(given, Mapping) or not given:
        raise InputError(
            'It should be a coding such as "sum", named columns such as { step = [-0.5, 0.5] }, '
            'or named comparisons such as { up = "b ~ a" }.'
        )
    comparisons = [isinstance(value, str) for value in given.values()]
    if all(comparisons):
        return given
    if any(comparisons):
        raise InputError("It mixes columns of numbers with comparisons. Use one kind.")
    return {name: _column(name, values) for name, values in given.items()}


def _column(name: str, given: Any) -> tuple[float, ...]:
    values = as_tuple(given)
    if not all(map(is_finite_number, values)):
        raise KeyMistake("It should be a list of finite numbers, one for each level.", name)
    return tuple(map(float, values))


CodingSpec = Annotated[
    Annotated[str, Field(json_schema_extra={"enum": list(CODINGS)})]
    | dict[str, tuple[float, ...]]
    | dict[str, str],
    BeforeValidator(_check_coding),
]


class FactorSpec(Spec):
    """A column that is a factor, even if it holds numbers."""

    levels: Labels | None = Field(
        default=None, description="Every level, in order. They match numbers by value."
    )
    contrasts: CodingSpec = Field(
        default="treatment", description="A coding's name, named columns, or named comparisons."
    )
    orthogonalise: bool = Field(
        default=False, description="Make each hand-given column orthogonal to those before it."
    )

    @field_validator("levels")
    @classmethod
    def _check_levels(cls, levels: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if levels is None:
            return None
        CATEGORIES.check(len(levels), "It")
        levels = tuple(level.strip() for level in levels)
        if len(levels) < 2 or not all(levels):
            raise InputError("It should list two levels or more, none of them empty.")
        if repeated := [level for level, count in Counter(levels).items() if count > 1]:
            raise InputError(f"It lists {listed(repeated)} more than once.")
        return levels
