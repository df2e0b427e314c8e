"""Keeps a second writer out of a workspace, or out of a job's folder."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow.fs as pafs
from filelock import FileLock, Timeout

from prag_ray.data.storage.location import Location
from prag_ray.errors import Busy

RENEW_SECONDS = 3.0
LAPSE = 10  # renewals that a run may miss before it counts as dead


@contextmanager
def exclusive(root: Location, refusal: str, seconds: float = 0) -> Iterator[Callable[[], None]]:
    """Yields a check, to be made before each commit, that this run is still the writer."""
    taken = Busy(refusal)
    if not root.is_local:
        with _Lease(root, taken).held() as check:
            yield check
        return
    Path(root.path).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(Path(root.path, ".lock")).acquire(timeout=seconds)
    except Timeout:
        raise taken from None
    with held:
        yield lambda: None


class _Lease:
    """A run writes its own file, and then lists the others.

    A listing shows every finished write, so of two runs that start together at least one sees the
    other. Only the store's clock is read.
    """

    def __init__(self, root: Location, taken: Busy) -> None:
        self._folder, self._taken = root / ".leases", taken
        self._own = self._folder / uuid.uuid4().hex

    @contextmanager
    def held(self) -> Iterator[Callable[[], None]]:
        ended = threading.Event()
        self._own.write_bytes(b"1")
        renewer = threading.Thread(target=self._renew, args=(ended,), daemon=True)
        renewer.start()
        try:
            self._outlast_others()
            yield self._check
        finally:
            ended.set()
            renewer.join()
            with suppress(OSError):
                self._own.remove()

    def _renew(self, ended: threading.Event) -> None:
        while not ended.wait(RENEW_SECONDS):
            with suppress(OSError):
                if self._own.exists():  # otherwise a later run has taken over
                    self._own.write_bytes(b"1")

    def _outlast_others(self) -> None:
        """Refuses as soon as another lease is renewed, and clears those that lapse."""
        first = self._times()
        while len(times := self._times()) > 1:
            now = times.pop(self._own.name, 0)
            if any(first.get(name) != written for name, written in times.items()):
                raise self._taken
            for name, written in times.items():
                if now - written > LAPSE * RENEW_SECONDS:
                    (self._folder / name).remove()
            time.sleep(RENEW_SECONDS / 3)
        self._check()

    def _check(self) -> None:
        if not self._own.exists():
            raise self._taken
        self._own.write_bytes(b"1")  # so that nobody takes over during the commit

    def _times(self) -> dict[str, float]:
        files = self._folder.fs.get_file_info(pafs.FileSelector(self._folder.path))
        return {file.base_name: file.mtime.timestamp() for file in files}
