"""Settings of moderation."""

from prag_ray.data.config import Config


class ModerationConfig(Config):
    approved_only: bool | None = None  # None leaves it as the decisions have it
