"""Settings of the next-item models."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator

from prag_ray.data.config import Config

#: The modules of `scorers/`. Each is replayed, scored and can serve.
SCORERS = ("popular", "sknn", "wknn", "gru4rec")
BLENDS = ("constant", "fixed", "dynamic")
MODELS = (*SCORERS, *BLENDS, "ranker")
HISTORY = 200  # latest events of a session that are read

Fraction = Annotated[float, Field(ge=0, lt=1)]


class SessionsConfig(Config):
    model: str = "auto"
    novelty: PositiveFloat = 4
    targets: PositiveInt = 200_000

    @field_validator("model")
    @classmethod
    def _exists(cls, model: str) -> str:
        if model not in ("auto", *MODELS):
            raise ValueError(f"use auto, or one of {', '.join(MODELS)}")
        return model


class NeighboursConfig(Config):
    neighbours: PositiveInt = 100
    sample: PositiveInt = 500


class GruConfig(Config):
    units: PositiveInt = 100
    batch_size: PositiveInt = 128  # sessions side by side, over all workers
    worker_batch: PositiveInt | None = None  # on each worker, in place of that
    negatives: PositiveInt = 2048
    sampling_power: NonNegativeFloat = 0.3
    regularisation: NonNegativeFloat = 0.9
    elu: PositiveFloat = 1.0
    embedding_dropout: Fraction = 0.5
    hidden_dropout: Fraction = 0.3
    learning_rate: PositiveFloat = 0.05
    momentum: Fraction = 0.15
    epochs: PositiveInt = 10
    warm: bool = True


class RankerConfig(Config):
    targets: PositiveInt = 80_000
    trees: PositiveInt = 200
    leaves: Annotated[int, Field(ge=2)] = 31
    learning_rate: PositiveFloat = 0.1
    epochs: PositiveInt = 6
    history: bool = False
    target: Literal["view", "cart", "purchase"] = "view"  # or any stronger type
