"""Answers that have been paid for. Each is written as it arrives, and outlives every rerun."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from prag_ray.data.storage.location import Location
from prag_ray.errors import Damaged


class Answers(NamedTuple):
    folder: Location

    def get(self, key: str) -> str | None:
        with suppress(FileNotFoundError, Damaged):
            return self._file(key).read_json()["answer"]
        return None

    def put(self, key: str, answer: str, reviews: tuple[str, ...]) -> None:
        with suppress(OSError):  # a service may have no right to write
            self._file(key).write_json({"answer": answer, "reviews": reviews})

    def keep(self, is_present: Callable[[str], bool]) -> None:
        """Removes those that quote a review which is gone."""
        for path in self.folder.sizes():
            with suppress(Damaged):
                if all(map(is_present, (self.folder / path).read_json()["reviews"])):
                    continue
            (self.folder / path).remove()

    def _file(self, key: str) -> Location:
        return self.folder / key[:2] / f"{key}.json"
