"""Settings of the sentence encoder."""

from typing import Literal

from pydantic import PositiveInt

from prag_ray.data.config import Config

Device = Literal["cpu", "cuda"]
Precision = Literal["float32", "int8"]


class EncoderConfig(Config):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    cpu_precision: Precision = "int8"
    batch_tokens: PositiveInt = 1024
