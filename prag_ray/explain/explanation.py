"""What is asked, and what is answered."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pyarrow as pa
from pydantic import with_config

from prag_ray.evidence.citation import CITATION, Citation, Polarity

Wanted = Literal["auto", "positive", "negative"]


class Request(NamedTuple):
    user: str | None
    item: str
    polarity: Wanted = "positive"
    session: Sequence[str] = ()  # whose items' reviews stand in for an unknown user's own
    language: str | None = None


@with_config(use_attribute_docstrings=True)
@dataclass(frozen=True)
class Explanation:
    """A pair's predicted rating, and a text with its citations or a `reason` for having none."""

    user: str | None
    item: str
    rating: float | None
    """Predicted, on the reviews' own scale."""
    polarity: Polarity
    """Whether the text praises the item or faults it."""
    kind: Literal["generated", "quoted", "edited", "none"] = "none"
    """Whether the text was reworded, is a reviewer's own, is an editor's, or is null."""
    text: str | None = None
    reason: str | None = None
    """Why there is no text."""
    keywords: list[str] = field(default_factory=list)
    """The words that guided the wording."""
    citations: list[Citation] = field(default_factory=list)
    """The source of the text, and then others that agree with it."""
    support: int = 0
    """How many of the item's reviewers make this very point."""
    reviews: int = 0
    """How many reviews of the item may be cited."""
    topic: str | None = None
    """What the point is about."""
    reviewers: int = 0
    """How many reviewers take the text's side on its topic."""
    opposed: int = 0
    """How many take the other side."""


EXPLANATIONS = pa.schema(
    {
        "user": pa.string(),
        "item": pa.string(),
        "rating": pa.float64(),
        "polarity": pa.string(),
        "kind": pa.string(),
        "text": pa.string(),
        "reason": pa.string(),
        "keywords": pa.list_(pa.string()),
        "citations": pa.list_(CITATION),
        "support": pa.int32(),
        "reviews": pa.int32(),
        "topic": pa.string(),
        "reviewers": pa.int32(),
        "opposed": pa.int32(),
    }
)


def to_json(answer: Explanation) -> dict[str, Any]:
    """What `asdict` gives, ten times as fast."""
    return vars(answer) | {"citations": [dict(vars(c)) for c in answer.citations]}


def to_table(explanations: list[Explanation]) -> pa.Table:
    return pa.Table.from_pylist(list(map(to_json, explanations)), EXPLANATIONS)
