"""Ratings as people write them, and the scale that they lie on."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

_RATING = re.compile(
    r"([-+]?\d{1,9}(?:[.,]\d+)?(?:e[-+]?0*\d)?)\s*(?:(?:/|out of|of)\s*\d+)?\s*(?:stars?)?", re.I
)
_VOTES = {"true": 1.0, "false": 0.0}


class Scale(NamedTuple):
    low: float
    high: float

    @property
    def rated(self) -> bool:
        return self != UNRATED

    @property
    def midpoint(self) -> float:
        return (self.low + self.high) / 2

    def holds(self, ratings: np.ndarray) -> np.ndarray:
        return (ratings >= self.low) & (ratings <= self.high)


UNRATED = Scale(0.0, 0.0)  # of reviews without ratings, which all count as 0

_USUAL = [(0, 1), (-1, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100)]


@lru_cache(maxsize=1024)
def parse_rating(cell: str) -> float | None:
    """The number in `4`, `4,5`, `4/5`, `4.0 out of 5 stars` or `true`."""
    if match := _RATING.fullmatch(unicodedata.normalize("NFKC", cell).strip()):
        return float(match[1].replace(",", "."))
    return _VOTES.get(cell.strip().lower())


def find_scale(ratings: np.ndarray) -> Scale:
    """The narrowest usual scale that holds all but a few strays, or else the ratings' range."""
    strays = max(len(ratings) // 200, 1) if len(ratings) >= 10 else 0
    for low, high in _USUAL:
        half_stars = low == 1 and (ratings == 0.5).any()
        scale = Scale(0.5 if half_stars else float(low), float(high))
        if (~scale.holds(ratings)).sum() <= strays:
            return scale
    return Scale(float(ratings.min()), float(ratings.max()))
