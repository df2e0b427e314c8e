"""Settings of the baselines and of the comparison. The defaults suit two cores."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from prag_ray.data.config import Config
from prag_ray.learn.config import Schedule


class CompareConfig(Config):
    pairs: Annotated[int, Field(gt=0, le=10_000)] = 2000
    max_words: PositiveInt = 25
    words: PositiveInt = 5000
    encoder_model: str = "sentence-transformers/all-MiniLM-L12-v2"
    sheet_pairs: PositiveInt = 150


class RecurrentConfig(Schedule):
    ids: PositiveInt = 64
    width: PositiveInt = 128
    layers: PositiveInt = 2
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 3e-3
    epochs: PositiveInt = 50


class PeterConfig(Schedule):
    width: PositiveInt = 128
    layers: PositiveInt = 2
    heads: PositiveInt = 2
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 2e-3
    epochs: PositiveInt = 50

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class PretrainedConfig(Schedule):
    """An epoch is a sample of the data, so that stopping is considered often."""

    model: str = "google/flan-t5-small"
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 5e-4
    epochs: PositiveInt = 50
    patience: PositiveInt = 1
    epoch_steps: PositiveInt = 100
    tolerance: Annotated[float, Field(ge=0, lt=1)] = 0.01

    def loss_to_beat(self, best: float) -> float:
        return best * (1 - self.tolerance)


class Gpt2Config(PretrainedConfig):
    model: str = "distilbert/distilgpt2"
    layers: PositiveInt = 2
    warm_epochs: PositiveInt = 1  # prompts alone gain a little in every epoch, and never stall


class OptimusConfig(Gpt2Config):
    encoder_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    latent: PositiveInt = 32
    tune_encoder: bool = False
