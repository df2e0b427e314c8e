"""Shows the progress of the stages that are running: as bars, or as a line now and then."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_LOG_SECONDS = 30  # between lines, where there is no terminal for a bar

#: Told a unit of work, how many are done, and their total.
Show = Callable[[str, int, int], None]


class Display:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._lock = threading.Lock()
        self._bars = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
        )

    def say(self, topic: str, text: str) -> None:
        self._console.print(f"{topic:<10} {text}".replace("\n", "\n" + " " * 11))

    @contextmanager
    def progress(self, topic: str) -> Iterator[Show]:
        bars, logged = self._bars, time.monotonic()

        def show(unit: str, done: int, total: int) -> None:
            nonlocal logged
            bars.update(task, description=f"{topic:<10} {unit}", completed=done, total=total)
            if bars.disable and time.monotonic() - logged > _LOG_SECONDS:
                self.say(topic, f"{unit} {done:,}/{total:,}")
                logged = time.monotonic()

        with self._lock:
            task = bars.add_task(f"{topic:<10} starting", total=None)
            bars.start()
        try:
            yield show
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    self.close()

    def close(self) -> None:
        """Gives the terminal its cursor back."""
        if not self._bars.disable:
            self._bars.stop()
