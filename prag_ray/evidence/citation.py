"""A span of a review, and the side that it takes."""

from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

Polarity = Literal["positive", "negative"]


@dataclass(frozen=True)
class Citation:
    """`text[start:end] == quote` in the review."""

    review_id: str
    start: int
    end: int
    quote: str


CITATION = pa.struct(
    {"review_id": pa.string(), "start": pa.int32(), "end": pa.int32(), "quote": pa.string()}
)
