"""The `[schedule]` table: when to rerun, and what to be alerted to."""

from datetime import UTC, datetime
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import Field, field_validator

from posterity.errors import InputError, suggestion
from posterity.spec.base import NotBoolean, Spec


class AlertSpec(Spec):
    """A condition on a hypothesis under which a scheduled run emits an event."""

    hypothesis: str = Field(description="An inequality, named as MODEL.HYPOTHESIS.")
    prob: float = Field(gt=0, lt=1, description="The posterior probability to reach.")
    min_n: Annotated[int, Field(ge=0), NotBoolean] = Field(
        default=0, description="The fewest observations at which to alert."
    )

    @property
    def target(self) -> tuple[str, str]:
        """The names of the model and of its hypothesis."""
        model, _, hypothesis = self.hypothesis.partition(".")
        return model, hypothesis


class ScheduleSpec(Spec):
    """When `posterity schedule` reruns the analysis."""

    cron: str = Field(description='When to run, such as "0 6 * * 1" for Mondays at 6:00.')
    timezone: str = Field(
        default="UTC", description='The time zone of `cron`, such as "Europe/Berlin".'
    )
    alerts: tuple[AlertSpec, ...] = Field(default=(), description="Conditions that notify someone.")

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, cron: str) -> str:
        advice = 'Give the minute, hour, day of the month, month and weekday, as in "0 6 * * 1".'
        # Libraries disagree on whether a sixth field, the seconds, comes first or last.
        if len(cron.split()) != 5:
            raise InputError(f"It should have five fields. {advice}")
        try:
            CronSim(cron, datetime.now(UTC))
        except CronSimError as error:
            raise InputError(f"{error}. {advice}") from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, timezone: str) -> str:
        try:
            ZoneInfo(timezone)
        except (KeyError, ValueError, OSError):
            hint = suggestion(timezone, sorted(available_timezones()))
            raise InputError(f"There is no time zone `{timezone}`. {hint}") from None
        return timezone
