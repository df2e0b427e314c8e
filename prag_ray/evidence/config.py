"""Settings of the evidence."""

from typing import Annotated

from pydantic import PositiveFloat, PositiveInt, StringConstraints, field_validator

from prag_ray.data.config import Config, Share

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
MAX_TOPICS = 200


class TopicsConfig(Config):
    names: tuple[Name, ...] = ()
    most: PositiveInt = 40

    @field_validator("names", mode="before")
    @classmethod
    def _as_typed(cls, names: object) -> object:
        """Takes `a, b` for `[a, b]`, and `[wifi, 4]` or `[a, "b: c"]` as YAML reads them."""
        if isinstance(names, dict):  # a colon outside brackets
            names = _entry(names)
        if isinstance(names, str):
            return [name for name in names.split(",") if name.strip()]
        if isinstance(names, list | tuple):
            return list(map(_entry, names))
        return () if names is None else names

    @field_validator("names")
    @classmethod
    def _distinct(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        heads = {name.partition(":")[0].strip().casefold() for name in names}
        if len(heads - {""}) < len(names) or len(names) > MAX_TOPICS:
            raise ValueError(f"give each topic a name of its own, and at most {MAX_TOPICS}")
        return names


def _entry(name: object) -> str:
    return ", ".join(f"{k}: {v}" for k, v in name.items()) if isinstance(name, dict) else str(name)


class PointsConfig(Config):
    filter: bool = True
    min_quality: Share = 0.15
    same: Share = 0.68
    related: Share = 0.55
    per_item: PositiveInt = 1000
    model: str = "cross-encoder/nli-deberta-v3-xsmall"
    entailment: Share = 0.75
    max_age_days: PositiveFloat | None = None
