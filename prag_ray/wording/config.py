"""Settings of the reader, its tuning and the check."""

from typing import Self

from pydantic import (
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from prag_ray.data.config import Config, Share
from prag_ray.encode.config import Precision
from prag_ray.learn.config import Schedule


class ReaderConfig(Config):
    model: str = "google/flan-t5-base"
    adapter: str = "bundled"
    tuned: bool = True
    languages: tuple[str, ...] = ("en",)
    instruction: str = (
        "Answer the question in one short, impersonal sentence. Use only the review's own words."
    )
    positive_question: str = "What was great?"
    negative_question: str = "What was not good?"
    min_tokens: NonNegativeInt = 5
    max_tokens: PositiveInt = 48
    prompt_tokens: PositiveInt = 512
    cpu_precision: Precision = "int8"
    batch_tokens: PositiveInt = 2048

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.min_tokens > self.max_tokens:
            raise ValueError("min_tokens must not exceed max_tokens")
        return self


class TuningConfig(Schedule):
    drafts: PositiveInt = 100
    rank: PositiveInt = 8
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 1e-3
    anneal: bool = True
    epochs: PositiveInt = 10


class CheckConfig(Config):
    enabled: bool = True
    model: str = "cross-encoder/nli-deberta-v3-xsmall"
    threshold: Share = 0.5
    max_hesitation: PositiveFloat = 2.4
    hide_names: bool = True
    names_model: str = "dslim/distilbert-NER"
    batch_tokens: PositiveInt = 1024
