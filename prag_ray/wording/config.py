"""Settings of the reader, a remote one, its tuning and the check."""

import re
from typing import Annotated, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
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


class RemoteConfig(Config):
    url: str | None = None
    model: str | None = None
    key_variable: Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_]*$")] = "PRAG_READER_KEY"
    concurrency: Annotated[int, Field(ge=1, le=512)] = 8
    timeout_seconds: PositiveFloat = 60
    retries: NonNegativeInt = 6
    max_tokens: PositiveInt = 120
    reasoning: bool = False
    name_topics: bool = True

    @field_validator("url")
    @classmethod
    def _holds_no_secret(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[^\s@?#]+", url):
            raise ValueError("write it as https://HOST/v1, with no password or query")
        return url

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.url) != bool(self.model):
            raise ValueError("set both remote.url and remote.model, or neither")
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
    sides_model: str = "nlptown/bert-base-multilingual-uncased-sentiment"
    hide_names: bool = True
    names_model: str = "dslim/distilbert-NER"
    batch_tokens: PositiveInt = 1024
