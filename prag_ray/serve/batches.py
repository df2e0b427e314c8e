"""Keeps a bad request from failing the others of its batch."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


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
