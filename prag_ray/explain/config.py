"""Settings of the choice of evidence."""

from typing import Literal

from pydantic import (
    NonNegativeFloat,
    PositiveInt,
)

from prag_ray.data.config import Config, Share


class ExplainConfig(Config):
    method: Literal["points", "paper"] = "points"
    candidates: PositiveInt = 32
    keyword_weight: NonNegativeFloat = 0.02
    support_weight: NonNegativeFloat = 0.004
    quality_weight: NonNegativeFloat = 0.15
    max_doubt: Share = 0.2
    topic_weight: NonNegativeFloat = 1.5
    reviewers_weight: NonNegativeFloat = 0.15
    recency_weight: NonNegativeFloat = 0.03
    min_reviewers: PositiveInt = 1

    @property
    def by_points(self) -> bool:
        """The paper's method has no points, and its prompts hold several reviews."""
        return self.method == "points"


class SummariesConfig(Config):
    min_reviewers: PositiveInt = 2
