"""What the replicas of the recommender and of the explainer have in common."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from prag_ray.serve.following import Follower

T = TypeVar("T")
R = TypeVar("R")

BATCH = 16  # requests


class Status(NamedTuple):
    version: str
    problem: str | None


class Replica:
    follower: Follower[Any]

    async def status(self) -> Status:
        return Status(self.follower.loaded.version, self.follower.problem)


def apart(work: Callable[[Sequence[T]], Sequence[R]], batch: Sequence[T]) -> list[R | Exception]:
    """`work` on the batch. If that fails, on each request alone, with its error as its result."""
    try:
        return list(work(batch))
    except Exception as error:
        if len(batch) > 1:
            return [apart(work, [one])[0] for one in batch]
        logging.getLogger("ray.serve").exception("A request failed.")
        return [error]


def raised(result: R | Exception) -> R:
    if isinstance(result, Exception):
        raise result
    return result
