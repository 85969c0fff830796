"""The `[models]` and `[anova]` tables."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from posterity.errors import InputError
from posterity.spec.base import (
    DistinctNames,
    Expression,
    KeyMistake,
    Name,
    NotBoolean,
    Spec,
    Texts,
    as_tuple,
    is_finite_number,
    label,
)
from posterity.spec.factors import CodingSpec


def _grid_values(given: Any) -> tuple[str | float, ...]:
    values = tuple(label(v) if isinstance(v, bool) else v for v in as_tuple(given))
    if not values or not all(isinstance(v, str) or is_finite_number(v) for v in values):
        raise InputError("It should be a list of levels or of finite numbers.")
    return values


_GridValue = str | float | bool
_GridValues = Annotated[
    tuple[str | float, ...],
    BeforeValidator(_grid_values, json_schema_input_type=_GridValue | list[_GridValue]),
]
_Scale = Annotated[float, Field(ge=0.001, le=1_000), NotBoolean]


class EffectSpec(Spec):
    """Predictions, their differences or their slopes, averaged over the observed rows."""

    type: Literal["predictions", "comparisons", "slopes"] = Field(description="What to compute.")
    variable: str | None = Field(
        default=None, description="The column to compare or differentiate."
    )
    by: Texts = Field(default=(), description="Columns to give a result for each value of.")
    at: dict[str, _GridValues] = Field(
        default={}, description="Columns to set, each with its values."
    )
    pairs: Literal["reference", "all", "sequential"] = Field(
        default="reference", description="Which levels a comparison subtracts."
    )
    response: str | None = Field(default=None, description="The response, where there are several.")
    groups: Literal["observed", "typical", "new"] = Field(
        default="observed",
        description="Keep each row's group effects, set them to zero, or draw new ones.",
    )
    scale: Literal["category", "cumulative", "mean"] | None = Field(
        default=None,
        description="For an ordinal response: P(y = k), P(y <= k) or the expected value.",
    )

    @model_validator(mode="after")
    def _check_keys_suit_type(self) -> Self:
        if self.type == "predictions" and self.variable is not None:
            raise KeyMistake("Predictions take `by` or `at`, and no `variable`.", "variable")
        if self.type != "predictions" and self.variable is None:
            raise InputError(f"{self.type.capitalize()} need a `variable`.")
        if self.type != "comparisons" and self.pairs != "reference":
            raise KeyMistake("Only comparisons take `pairs`.", "pairs")
        if len(set(self.by)) < len(self.by):
            raise KeyMistake("It lists a column more than once.", "by")
        return self


class ModelSpec(Spec):
    """A regression model, and the questions to ask of it."""

    formula: Texts = Field(
        description='Such as "y ~ x + (1 | group)"; a list for several responses.'
    )
    family: Texts = Field(
        default=("gaussian",),
        description='Such as "cumulative(logit)"; a list for several responses.',
    )
    sigma: Expression | None = Field(default=None, description="A one-sided formula for log sigma.")
    disc: Expression | None = Field(
        default=None, description="A one-sided formula for an ordinal model's log discrimination."
    )
    priors: dict[str, Expression] = Field(
        default={}, description='By class or by parameter, such as { b = "normal(0, 1)" }.'
    )
    contrasts: dict[str, CodingSpec] = Field(
        default={}, description="Codings by factor, which win over the factor's own."
    )
    hypotheses: dict[Name, Expression] = Field(
        default={}, description="Named equalities or inequalities over parameters."
    )
    effects: Annotated[dict[Name, EffectSpec], DistinctNames] = Field(
        default={}, description="Named predictions, comparisons and slopes."
    )
    method: Literal["sample", "laplace"] = Field(
        default="sample",
        description="Sample the posterior, or take a quick quadratic approximation.",
    )

    @model_validator(mode="before")
    @classmethod
    def _share_one_family(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or "formula" not in given:
            return given
        family = given.get("family", "gaussian")
        if not isinstance(family, str):
            return given
        return {**given, "family": (family,) * len(as_tuple(given["formula"]))}

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if not self.formula:
            raise KeyMistake("It is empty.", "formula")
        if len(self.family) != len(self.formula):
            raise KeyMistake(
                f"Give one family for each formula: {len(self.formula)}, not {len(self.family)}.",
                "family",
            )
        return self


class Scales(Spec):
    """The scales r of an ANOVA's priors."""

    fixed: _Scale = Field(default=0.5, description="For fixed terms.")
    random: _Scale = Field(default=1.0, description="For random terms.")
    continuous: _Scale = Field(default=math.sqrt(2) / 4, description="For terms with a covariate.")


class AnovaSpec(Spec):
    """An ANOVA with default Bayes factors."""

    formula: Expression = Field(description='The full model, such as "y ~ A * B + (1 | ID)".')
    models: Literal["withmain", "all", "top", "bottom"] = Field(
        default="withmain", description="Which subsets of the terms to compare."
    )
    scales: Scales = Field(default_factory=Scales, description="The scales of the priors.")
