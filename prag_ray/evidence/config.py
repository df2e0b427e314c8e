"""Settings of the evidence."""

from pydantic import (
    PositiveInt,
)

from prag_ray.data.config import Config, Share


class PointsConfig(Config):
    filter: bool = True
    min_quality: Share = 0.15
    same: Share = 0.68
    related: Share = 0.55
    per_item: PositiveInt = 1000
