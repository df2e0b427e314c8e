"""Settings of the retriever, of marginalisation and of the keyword estimator."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from prag_ray.data.config import Config, Share
from prag_ray.learn.config import Schedule

IDS = "ids.safetensors"  # each user's and item's id embedding, as an update renumbers them
SESSION_ITEMS = 4  # the latest of a session, whose reviews stand in for an unknown user's own


class RetrieverConfig(Schedule):
    tie: Literal["user", "item"] = "user"
    width: PositiveInt = 64
    layers: PositiveInt = 2
    heads: PositiveInt = 4
    factors: PositiveInt = 5
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    rating_weight: PositiveFloat = 0.2
    learning_rate: PositiveFloat = 2e-3
    tokens: PositiveInt = 8
    history: PositiveInt = 48
    skip: bool = True
    min_id_reviews: PositiveInt = 5
    max_ids: PositiveInt = 50_000

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        if self.tokens > self.history:
            raise ValueError("tokens must not exceed history")
        return self

    def mirrored(self) -> Self:
        """The same retriever, tied to the other side."""
        return self.model_copy(update={"tie": "item" if self.tie == "user" else "user"})


class MarginalConfig(Config):
    strength: Share | Literal["auto"] = "auto"
    tolerance: Share = 0.03
    samples: PositiveInt = 64
    swap: Literal["histories", "ids"] = "histories"
    tuning_pairs: PositiveInt = 1000


class KeywordConfig(Schedule):
    head: Literal["linear", "gpt2"] = "linear"
    model: str = "openai-community/gpt2"
    layers: PositiveInt = 1
    beams: PositiveInt = 5
    vocabulary: PositiveInt = 10_000
    max_reviews: PositiveInt = 100_000
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 3e-3
    epochs: PositiveInt = 10
    patience: PositiveInt = 1
