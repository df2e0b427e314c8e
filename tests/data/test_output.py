import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from prag_ray.data.storage.crew import Crew
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.data.storage.output import write_batches, write_parts
from prag_ray.data.storage.sorting import in_order
from prag_ray.data.storage.spread import Spread


def test_parts_are_written_as_one_table_in_order(tmp_path):
    here = Location.of(tmp_path)
    table = pa.table({"text": [f"=é{n}" for n in range(90)], "cited": [[n] for n in range(90)]})
    mixed = table.append_column("place", [np.arange(90)]).take(np.arange(90) * 7 % 90)
    for n in range(3):
        (here / "answered" / shard_file(n)).write_table(mixed.slice(30 * n, 30))
    rows = Spread.of_files(Crew(here / "scratch", 1), (here / "answered").children())
    rows = in_order(rows, "place", [0, 0, 40, 41])

    (here / "out" / shard_file(9)).write_table(table)
    write_parts(rows, here / "out")
    assert pq.read_table(tmp_path / "out").to_pylist() == table.to_pylist()
    write_parts(rows, here / "parts.csv")
    write_batches(iter(table.to_batches()), here / "whole.csv")
    assert (here / "parts.csv").read_bytes() == (here / "whole.csv").read_bytes()
