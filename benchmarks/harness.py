"""What the benchmarks share: a scratch copy of a workspace, a stopwatch, and a table of rates."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeVar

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


class Cost(NamedTuple):
    seconds: float
    driver_gb: float  # the peak resident memory of the command's own process
    total_gb: float  # the peak sum of proportional set sizes over its processes (Linux)


def measured(*arguments: object) -> Cost:
    import psutil

    started, driver, total = time.perf_counter(), 0, 0
    run = psutil.Popen([sys.executable, "-m", "prag_ray", *map(str, arguments)])
    for tick in count():
        if run.poll() is not None:
            break
        with suppress(psutil.Error):
            driver = max(driver, run.memory_info().rss)
            if tick % 30 == 0:
                family = [run, *run.children(recursive=True)]
                total = max(total, sum(process.memory_full_info().pss for process in family))
        time.sleep(0.1)
    if run.returncode:
        sys.exit(run.returncode)
    return Cost(time.perf_counter() - started, driver / 1e9, total / 1e9)


class Rates:
    """Prints each rate beside its ratio to the first."""

    def __init__(self, unit: str) -> None:
        self._unit, self._first = unit, 0.0

    def time(self, name: str, units: int, work: Callable[[], T]) -> T:
        started = time.perf_counter()
        result = work()
        rate = units / (time.perf_counter() - started)
        self._first = self._first or rate
        print(f"{name:<44} {rate:9.2f} {self._unit}/s {rate / self._first:7.2f}×", flush=True)
        return result
