"""What the benchmarks share: a scratch copy of a workspace, a stopwatch, and a table of rates."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def scratch_copy(workspace: str) -> Iterator[Path]:
    """A copy in which nothing has been worded."""
    with tempfile.TemporaryDirectory() as folder:
        ignore = shutil.ignore_patterns("mlflow*", "wordings")
        yield shutil.copytree(workspace, Path(folder, "ws"), ignore=ignore)


def prag(*arguments: object) -> None:
    """Runs the command in a new process, so that its start-up counts."""
    subprocess.run([sys.executable, "-m", "prag_ray", *map(str, arguments)], check=True)


class Rates:
    """Prints each rate beside its ratio to the first."""

    def __init__(self, unit: str) -> None:
        self._unit, self._first = unit, 0.0

    def time(self, name: str, count: int, work: Callable[[], T]) -> T:
        started = time.perf_counter()
        result = work()
        rate = count / (time.perf_counter() - started)
        self._first = self._first or rate
        print(f"{name:<44} {rate:9.2f} {self._unit}/s {rate / self._first:7.1f}×", flush=True)
        return result
