"""Cuts a text file between lines, so that each stretch can be read by itself."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from prag_ray.data.read.streams import MAX_ROW
from prag_ray.data.storage.crew import Crew
from prag_ray.data.storage.location import Location

_BLOCK = 2**20


class Stretch(NamedTuple):
    """The bytes from `start` to `stop`: so many lines, from the one numbered `first`."""

    file: Location
    start: int = 0
    stop: int = 0
    first: int = 1
    length: int = 0

    def read(self) -> bytes:
        with self.file.fs.open_input_file(self.file.path) as stream:
            return stream.read_at(self.stop - self.start, self.start)

    def onwards(self) -> Iterator[str]:
        """The lines from `start` to the file's end. One that is too long is cut short."""
        with self.file.fs.open_input_file(self.file.path) as stream:
            stream.seek(self.start)
            buffered = io.BufferedReader(stream, _BLOCK * (1 if self.file.is_local else 8))
            text = io.TextIOWrapper(buffered, "utf-8", newline="\n")
            while line := text.readline(MAX_ROW + 1):
                yield line
                while line and line[-1] != "\n":
                    line = text.readline(MAX_ROW)


def split(text: bytes) -> tuple[pa.Array, np.ndarray]:
    """The lines, which are not copied, and their edges."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8)[:-1] == ord("\n")) + 1
    edges = np.concatenate([[0], ends, [len(text)]])
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers), edges


def stretches(
    path: Path, crew: Crew, ends_well: Callable[[str], bool] = lambda _: True
) -> list[Stretch]:
    """`path` holds UTF-8 with Unix line ends.

    A stretch runs a little past a piece's size, to a line that `ends_well` if one is near.
    """
    found, shared, first, size = [], crew.reach(Location.of(path)), 1, path.stat().st_size
    with path.open("rb") as file:
        while (start := file.tell()) < size:
            length, last = 0, b""
            while (left := start + crew.piece_bytes - file.tell()) > 0 and file.peek(1):
                length += (last := file.read(min(left, _BLOCK))).count(b"\n")
            latest, is_whole = file.tell() + _BLOCK, False
            while line := file.readline(_BLOCK):
                if (last := line).endswith(b"\n"):
                    length += 1
                    if file.tell() > latest or (is_whole and ends_well(line.decode())):
                        break
                is_whole = line.endswith(b"\n")
            length += not last.endswith(b"\n")
            found.append(Stretch(shared, start, file.tell(), first, length))
            first += length
    return found
