"""The base of all settings, and the settings of ingest."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, field_validator

MAX_ID = 1000  # characters
COPY_LENGTH = 40  # characters from which equal texts are copies: two people may share a few words
ANONYMOUS = "anonymous-"  # starts the id of a text's author, where a file names none

Share = Annotated[float, Field(ge=0, le=1)]


class Config(BaseModel):
    """Immutable settings in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataConfig(Config):
    split: Literal["random", "none"] = "random"
    scale: tuple[float, float] | None = None
    dates: Literal["auto", "day-first", "month-first"] = "auto"
    shard_reviews: PositiveInt = 2000

    @field_validator("scale")
    @classmethod
    def _rises(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError("give the lowest rating, then the highest, as in [1,5]")
        return scale


class EventsConfig(Config):
    min_item_events: PositiveInt = 5
    idle_minutes: PositiveFloat = 30
    from_reviews: bool = False
