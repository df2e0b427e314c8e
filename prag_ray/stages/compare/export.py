"""Writes the splits and the targets, for training and answering with another system."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from prag_ray.data.reviews.corpus import REVIEWS
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.output import write_batches
from prag_ray.errors import UserError
from prag_ray.runtime.run import Run
from prag_ray.stages.compare.bench import Bench
from prag_ray.stages.replay import target_names
from prag_ray.workspace.destinations import check_destination


def export(run: Run, bench: Bench, destination: Location) -> None:
    snapshot, tables = bench.snapshot, dict[str, Iterator[pa.Table]]()
    if run.has_reviews:
        run.require("keywords")
        tables["reviews"] = (_reviews(bench, shard) for shard in range(snapshot.corpus.shards))
    if run.has_events:
        run.require("events")
        files = (snapshot.folder("events") / "events").children()
        tables["events"] = (file.read_table(["session", "item", "time", "split"]) for file in files)
        tables["targets"] = iter([target_names(snapshot.log)])
    if destination.resolved().is_file():
        raise UserError(f"--export {destination}: a file. Name a folder.")
    places = {name: check_destination(destination / name, flag="--export") for name in tables}
    for name, of_table in tables.items():
        batches = (batch for table in of_table for batch in table.to_batches() or [_empty(table)])
        write_batches(batches, places[name])
    run.say("export", f"wrote {', '.join(f'{name}/' for name in tables)} in {destination}")


def _empty(table: pa.Table) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([], table.schema)


def _reviews(bench: Bench, shard: int) -> pa.Table:
    rows = bench.snapshot.corpus.rows(shard)
    table, references = (
        bench.snapshot.corpus.reviews(shard).select(REVIEWS.names),
        bench.exam.references.of(rows),
    )
    for name in references.column_names:
        table = table.append_column(name, references[name])
    return table.append_column("sampled", pa.array(np.isin(rows, bench.exam.sample)))
