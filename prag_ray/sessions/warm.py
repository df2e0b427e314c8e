"""Weights that an earlier training left, from which a later one goes on."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.ids import UNKNOWN, Ids
from prag_ray.data.storage.location import Location

if TYPE_CHECKING:
    from torch import Tensor

SQUARES = "squares.safetensors"  # Adagrad's, without which GRU4Rec cannot go on
REHEARSED = 1  # sessions that the weights have seen are read again, for each new one
LEAST = 0.05  # of the log is read, however little is new


def rows_in(old: Ids, new: Ids) -> np.ndarray:
    """Each new id's old code, or `UNKNOWN`."""
    return pc.index_in(new.array, old.array).fill_null(UNKNOWN).to_numpy()


class Start(NamedTuple):
    """`codes` has each of today's items' row in `folder`, or `UNKNOWN`. None if they are the same.

    The weights have seen the log's first `seen` sessions.
    """

    folder: Location
    seen: int
    codes: np.ndarray | None = None

    def fill(self, tables: Mapping[str, "Tensor"], file: str) -> None:
        """A table whose name starts with `items` has a row for each. New ones keep their own."""
        stored = (self.folder / file).read_arrays()
        for name, table in tables.items():
            values = table.detach().cpu().numpy()
            if name.startswith("items") and self.codes is not None:
                values[self.codes != UNKNOWN] = stored[name][self.codes[self.codes != UNKNOWN]]
            else:
                values[...] = stored[name]
            table.detach().copy_(table.new_tensor(values))

    def lesson(self, log: Sessions) -> Sessions:
        """The sessions that are new, after some that are not."""
        count = max((1 + REHEARSED) * (len(log) - self.seen), LEAST * len(log), 100)
        return log.span(max(len(log) - int(count), 0), len(log))


def folded_in(rows: np.ndarray, codes: np.ndarray, log: Sessions) -> np.ndarray:
    """A row for each of today's items, without training. `codes` are as in `Start`.

    A new item gets the mean of the known items in its sessions, or else of all.
    """
    known, table = codes != UNKNOWN, rows[codes]
    sets = log.sets(len(codes)).astype(np.float32)
    shares = sets @ sparse.diags(known.astype(np.float32))
    company = sets[:, ~known].T @ sparse.diags(1 / np.maximum(shares.sum(1).A1, 1)) @ shares
    table[~known] = (company @ table + 1e-3 * rows.mean(0)) / (company.sum(1).A + 1e-3)
    return table
