"""A matrix in an object store, of which a node fetches only the rows that it reads."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from prag_ray.data.storage.cache import cached
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location

BLOCK = 8  # rows that are fetched together
LONGEST = 1024  # blocks in one request
REQUESTS = 16  # at once


class FetchedMatrix:
    """Indexed by rows. A node's processes share a sparse copy, and a mark for each block in it."""

    def __init__(self, file: Location) -> None:
        self._file, self._lock = file.fs.open_input_file(file.path), threading.Lock()
        np.lib.format.read_magic(self._file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(self._file)
        self.shape, self._start, self._width = shape, self._file.tell(), shape[1] * dtype.itemsize

        def reserve(folder: Path) -> None:
            folder.mkdir()
            for name, size in (("held", -(-shape[0] // BLOCK)), ("rows", shape[0] * self._width)):
                with (folder / name).open("wb") as empty:
                    empty.truncate(size)

        stage, fingerprint, name = file.path.rsplit("/", 2)
        version = digest(fingerprint, file.fs.get_file_info(file.path).mtime_ns, BLOCK)
        folder = cached(f"files/{digest(stage, name)}/{version}", reserve, alone=True)
        self._copy = (folder / "rows").open("r+b", buffering=0)
        self._rows = np.asarray(np.memmap(self._copy, dtype, "r", shape=shape))
        self.held = np.memmap(folder / "held", bool, "r+")

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        """The row −1, which pads a history, is not fetched."""
        wanted = np.asarray(rows)
        self._hold(wanted[wanted >= 0] // BLOCK)
        return self._rows[rows]

    def fetch_whole(self) -> None:
        self._hold(np.flatnonzero(~self.held))

    def _hold(self, blocks: np.ndarray) -> None:
        if len(due := np.unique(blocks[~self.held[blocks]])):
            breaks = np.flatnonzero((np.diff(due) > 1) | (due[1:] % LONGEST == 0)) + 1
            with ThreadPoolExecutor(REQUESTS) as pool:
                list(pool.map(self._fetch, np.split(due, breaks)))
            os.fsync(self._copy.fileno())  # so that no mark outlives its rows
            self.held[due] = True

    def _fetch(self, blocks: np.ndarray) -> None:
        start, size = (int(n) * BLOCK * self._width for n in (blocks[0], len(blocks)))
        content = memoryview(self._file.read_at(size, self._start + start))
        with self._lock:
            self._copy.seek(start)
            while content:
                content = content[self._copy.write(content) :]
