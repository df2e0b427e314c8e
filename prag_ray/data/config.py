"""The base of all settings, and the settings of ingest."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

MAX_ID = 1000  # characters
COPY_LENGTH = 40  # characters from which equal texts are copies: two people may share a few words
ANONYMOUS = "anonymous-"  # starts the id of a text's author, where a file names none

Share = Annotated[float, Field(ge=0, le=1)]
#: What an event can be, from the least interest to the most.
TYPES = ("view", "cart", "purchase")


def _words(given: Any) -> Any:
    """Also from `a,b` and `[a, b]`."""
    if isinstance(given, str | int):
        given = filter(str.strip, str(given).strip("[]{} ").split(","))
    return (
        [str(word).strip().strip("\"'") for word in given] if isinstance(given, Iterable) else given
    )


def _mapping(given: Any) -> Any:
    """Also from `1=view,2=purchase`, and with colons and braces."""
    if isinstance(given, Mapping):
        return [f"{name}={kind}" for name, kind in given.items()]
    return [re.sub(r"[\s\"']*[:=][\s\"']*(?=\w+$)", "=", pair) for pair in _words(given)]


Words = Annotated[tuple[str, ...], BeforeValidator(_words)]
#: The settings whose values are taken as typed, so that `NULL` and `007` stay what they are.
AS_TYPED = ("data.published", "data.unpublished", "data.nobody", "events.types")


class Config(BaseModel):
    """Immutable settings in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataConfig(Config):
    split: Literal["random", "none"] = "random"
    scale: tuple[float, float] | None = None
    dates: Literal["auto", "day-first", "month-first"] = "auto"
    published: Words = ()
    unpublished: Words = ()
    nobody: Words = ("auto",)
    cite_headlines: bool = False
    group_variants: bool = False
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
    max_session: Annotated[int, Field(ge=2)] | None = None
    from_reviews: bool = False
    types: Annotated[tuple[str, ...], BeforeValidator(_mapping)] = ()

    @field_validator("types")
    @classmethod
    def _are_known(cls, types: tuple[str, ...]) -> tuple[str, ...]:
        if any(
            "=" not in pair or pair.rpartition("=")[2] not in (*TYPES, "ignore") for pair in types
        ):
            raise ValueError(
                f"give each as TYPE=KIND, with the kinds {', '.join(TYPES)} and ignore"
            )
        return types
