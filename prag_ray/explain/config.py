"""Settings of the keyword estimator, the reader, the check and the choice of evidence."""

from typing import Literal, Self

from pydantic import (
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from prag_ray.data.config import Config, Share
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
    names_model: str = "dslim/distilbert-NER"
    batch_tokens: PositiveInt = 1024


class PointsConfig(Config):
    filter: bool = True
    min_quality: Share = 0.15
    same: Share = 0.68
    related: Share = 0.55
    per_item: PositiveInt = 1000


class ExplainConfig(Config):
    method: Literal["points", "paper"] = "points"
    candidates: PositiveInt = 32
    keyword_weight: NonNegativeFloat = 0.02
    support_weight: NonNegativeFloat = 0.004
    quality_weight: NonNegativeFloat = 0.15
    max_doubt: Share = 0.2
