"""Tables that wait between two steps."""

import uuid
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from prag_ray.data.storage.location import Location

_BATCH_ROWS = 2**16
_STEPS = 128  # in which a spool can be fetched from an object store


class Spool(NamedTuple):
    """An Arrow file in batches of `step` rows. `size` is what it takes in memory."""

    file: Location
    rows: int
    size: int
    step: int

    @classmethod
    def of(cls, table: pa.Table, folder: Location) -> "Spool":
        table, local = table.combine_chunks(), folder.is_local
        step = max(len(table) // (1 if local else _STEPS), 256)
        options = pa.ipc.IpcWriteOptions(compression=None if local else "zstd", use_threads=False)
        with (
            (file := folder / uuid.uuid4().hex).writer() as stream,
            pa.ipc.new_file(stream, table.schema, options=options) as out,
        ):
            out.write_table(table, step)
        return cls(file, len(table), table.nbytes, step)

    def read(self) -> pa.Table:
        file = self.file
        whole = pa.memory_map(file.path) if file.is_local else pa.py_buffer(file.read_bytes())
        return pa.ipc.open_file(whole).read_all().combine_chunks()

    def batches(self) -> Iterator[pa.RecordBatch]:
        yield from self.read().to_batches(_BATCH_ROWS)

    def between(self, start: int, stop: int) -> pa.Table:
        """An object store is asked only for the batches that hold those rows."""
        if self.file.is_local or not 0 < stop - start < self.rows / 4:
            return self.read()[start:stop]
        with self.file.fs.open_input_file(self.file.path) as stream:
            steps = range(start // self.step, (stop - 1) // self.step + 1)
            batches = list(map(pa.ipc.open_file(stream).get_batch, steps))
        return pa.Table.from_batches(batches).slice(start % self.step, stop - start)


def fetch(spools: Sequence[Spool], places: np.ndarray) -> pa.Table:
    """Some rows, by their places among those of all the spools. It is quick for neighbours."""
    starts = np.cumsum([0, *(spool.rows for spool in spools)])
    order = np.argsort(places)
    wanted = np.split(places[order], places[order].searchsorted(starts[1:-1]))
    tables = [
        spool.between(int(rows[0] - start), int(rows[-1] - start) + 1).take(rows - rows[0])
        for spool, start, rows in zip(spools, starts, wanted, strict=False)
        if len(rows)
    ]
    return pa.concat_tables(tables).take(np.argsort(order))
