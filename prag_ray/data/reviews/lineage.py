"""How a corpus follows from the one before an update."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.storage.location import Location

_FILE = "lineage.safetensors"


class Lineage(NamedTuple):
    """How a corpus follows from the one before it. `UNKNOWN` stands for none."""

    rows: np.ndarray  # each row's old row
    shards: np.ndarray  # each shard's old shard
    users: np.ndarray  # each old user's code
    items: np.ndarray  # each old item's code
    touched: np.ndarray  # the items that have gained or lost a review

    def carried(
        self, rows: np.ndarray, earlier: Callable[[np.ndarray], pa.Table]
    ) -> tuple[pa.Table, np.ndarray]:
        """What was stored for those of `rows` that are old, under today's `row`; and the others."""
        was = self.rows[rows]
        old = was != UNKNOWN
        table = earlier(was[old])
        now = rows[old][was[old].searchsorted(table["row"])].astype(np.int64)
        return table.set_column(0, "row", pa.array(now)), rows[~old]

    def save(self, folder: Location) -> None:
        (folder / _FILE).write_arrays(self._asdict())

    @classmethod
    def load(cls, folder: Location) -> "Lineage":
        return cls(**(folder / _FILE).read_arrays())
