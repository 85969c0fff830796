"""A whole analysis file."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from posterity.errors import InputError, suggestion
from posterity.limits import MODELS
from posterity.spec.base import DistinctNames, KeyMistake, Name, Spec, check_name
from posterity.spec.factors import FactorSpec
from posterity.spec.models import AnovaSpec, ModelSpec
from posterity.spec.schedule import AlertSpec, ScheduleSpec
from posterity.spec.settings import DEFAULT_SEED, SamplingSpec, Seed, SummarySpec
from posterity.spec.source import DataSpec


class Analysis(Spec):
    """A study: its data, its models, and the questions to ask of them."""

    name: str = Field(description="Names the analysis in the store and its MLflow experiment.")
    seed: Seed = Field(default=DEFAULT_SEED, description="The same seed gives the same draws.")
    bayes_factors: bool = Field(
        default=False, description="Add a marginal likelihood to every model."
    )
    data: DataSpec = Field(description="The source, and how to read it.")
    factors: dict[str, FactorSpec] = Field(
        default={}, description="Levels and contrasts, by column."
    )
    models: Annotated[dict[Name, ModelSpec], DistinctNames] = Field(
        default={}, description="Regression models, by name."
    )
    anova: Annotated[dict[Name, AnovaSpec], DistinctNames] = Field(
        default={}, description="ANOVAs, by name."
    )
    sampling: SamplingSpec = Field(default_factory=SamplingSpec, description="Rarely needed.")
    summary: SummarySpec = Field(default_factory=SummarySpec, description="Intervals and ROPE.")
    schedule: ScheduleSpec | None = Field(
        default=None, description="When to rerun, and what to alert to."
    )

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        return check_name(name, punctuation="_-.")

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if not self.models and not self.anova:
            raise InputError("There is nothing to fit. Add a [models.NAME] or [anova.NAME] table.")
        MODELS.check(len(self.models) + len(self.anova), "The analysis")
        for position, alert in enumerate(self.schedule.alerts if self.schedule else ()):
            if problem := self._alert_problem(alert):
                raise KeyMistake(problem, "schedule", "alerts", position, "hypothesis")
        return self

    def _alert_problem(self, alert: AlertSpec) -> str | None:
        known = {
            f"{name}.{hypothesis}": text
            for name, model in self.models.items()
            for hypothesis, text in model.hypotheses.items()
        }
        if alert.hypothesis not in known:
            hint = suggestion(alert.hypothesis, known)
            return f"There is no hypothesis `{alert.hypothesis}`. {hint}"
        if not {"<", ">"} & set("".join(known[alert.hypothesis].split("`")[::2])):
            return f"`{alert.hypothesis}` has no probability to alert on. Use an inequality."
        return None
