"""Sums an array over the workers of one machine, through memory. Gloo would send it by TCP."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist

_MEMORY = Path("/dev/shm")


class Exchange:
    """Turns alternate between two sets of slots and pipes, as no worker can be two ahead."""

    def __init__(self, folder: Path, most: int) -> None:
        self._rank, workers, self._turn = dist.get_rank(), dist.get_world_size(), 0
        self._slots = np.asarray(np.memmap(folder / "slots", "f", "r+", 0, (2, workers, most)))
        self._pipes = [
            [(folder / f"{turn}-{rank}").open("r+b", 0) for rank in range(workers)]
            for turn in range(2)
        ]

    @classmethod
    def among_neighbours(cls, most: int) -> "Exchange | None":
        """For up to `most` floats. None unless all workers reach the first one's memory."""
        if not os.access(_MEMORY, os.W_OK):
            return _agreed(None, most)
        with tempfile.TemporaryDirectory(dir=_MEMORY) as folder:
            return _agreed(Path(folder), most)

    def add_up(self, values: np.ndarray) -> None:
        """In place, and in one order, so that every worker gets the same bits."""
        self._turn = 1 - self._turn
        slots, pipes = self._slots[self._turn, :, : len(values)], self._pipes[self._turn]
        slots[self._rank] = values
        for pipe in pipes:
            pipe.write(b".")
        for _ in pipes:
            pipes[self._rank].read(1)
        np.add(slots[0], slots[1], out=values)
        for slot in slots[2:]:
            values += slot


def _agreed(own: Path | None, most: int) -> Exchange | None:
    """The files may go once this returns, as every worker has opened them."""
    offer, workers, found = [own], dist.get_world_size(), None
    if own and not dist.get_rank():
        try:
            (own / "slots").write_bytes(bytes(8 * workers * most))
            for turn, rank in np.ndindex(2, workers):
                os.mkfifo(own / f"{turn}-{rank}")
        except OSError:  # a container's shared memory can be small
            offer = [None]
    dist.broadcast_object_list(offer)
    with suppress(OSError):
        found = Exchange(offer[0], most) if offer[0] else None
    dist.all_reduce(reached := torch.tensor(int(bool(found))))
    return found if reached == workers else None
