"""How a corpus follows from the one before an update."""

from typing import NamedTuple

import numpy as np

from prag_ray.data.storage.location import Location

_FILE = "lineage.safetensors"


class Lineage(NamedTuple):
    """How a corpus follows from the one before it. `UNKNOWN` stands for none."""

    rows: np.ndarray  # each row's old row
    shards: np.ndarray  # each shard's old shard
    users: np.ndarray  # each old user's code
    items: np.ndarray  # each old item's code
    touched: np.ndarray  # the items that have gained or lost a review

    def save(self, folder: Location) -> None:
        (folder / _FILE).write_arrays(self._asdict())

    @classmethod
    def load(cls, folder: Location) -> "Lineage":
        return cls(**(folder / _FILE).read_arrays())
