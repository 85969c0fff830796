"""The seed, and the `[sampling]` and `[summary]` tables."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from posterity.errors import InputError
from posterity.spec.base import NotBoolean, Spec, as_tuple

DEFAULT_SEED = 1

Seed = Annotated[int, Field(ge=0, lt=2**32), NotBoolean]


class SamplingSpec(Spec):
    """Settings of the sampler, which are rarely needed."""

    chains: Annotated[int, Field(ge=1, le=64), NotBoolean] = Field(
        default=4, description="The number of chains."
    )
    draws: Annotated[int, Field(ge=10, le=100_000), NotBoolean] | None = Field(
        default=None, description="Draws to keep from each chain. Chosen for the model by default."
    )
    warmup: Annotated[int, Field(ge=1, le=100_000), NotBoolean] | None = Field(
        default=None,
        description="Warm-up iterations of each chain. Chosen for the model by default.",
    )
    min_ess: Annotated[int, Field(ge=1, le=100_000), NotBoolean] = Field(
        default=1_000, description="The bulk effective sample size to reach for every parameter."
    )


class SummarySpec(Spec):
    """How draws are summarised."""

    interval: Literal["eti", "hdi"] = Field(
        default="eti", description="The equal-tailed or the highest-density interval."
    )
    probability: float = Field(
        default=0.95, gt=0, lt=1, description="The probability in the interval."
    )
    rope: tuple[float, float] | None = Field(
        default=None, description="The region of practical equivalence, as [low, high]."
    )

    @field_validator("rope", mode="before")
    @classmethod
    def _check_rope(cls, given: Any) -> Any:
        if given is None:
            return None
        match as_tuple(given):
            case (int() | float() as low, int() | float() as high) if low < high:
                return low, high
        raise InputError("It should be two numbers, the lower first, such as [-0.1, 0.1].")
