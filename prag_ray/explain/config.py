"""Settings of the keyword estimator, the reader, the check and the choice of evidence."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from prag_ray.data.config import Config
from prag_ray.encode.config import Precision
from prag_ray.learn.config import Schedule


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


class ReaderConfig(Config):
    model: str = "google/flan-t5-base"
    positive_question: str = "What was great?"
    negative_question: str = "What was not good?"
    min_tokens: NonNegativeInt = 5
    max_tokens: PositiveInt = 40
    prompt_tokens: PositiveInt = 512
    cpu_precision: Precision = "float32"
    batch_tokens: PositiveInt = 2048

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.min_tokens > self.max_tokens:
            raise ValueError("min_tokens must not exceed max_tokens")
        return self


class CheckConfig(Config):
    enabled: bool = True
    model: str = "cross-encoder/nli-deberta-v3-xsmall"
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5
    batch_tokens: PositiveInt = 1024


class ExplainConfig(Config):
    method: Literal["points", "paper"] = "points"
    candidates: PositiveInt = 10
    keyword_weight: NonNegativeFloat = 0.05
