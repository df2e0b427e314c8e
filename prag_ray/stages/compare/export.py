"""Writes the splits and the targets, for training and answering with another system."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from prag_ray.data.storage.location import Location
from prag_ray.data.storage.output import write_batches
from prag_ray.errors import UserError
from prag_ray.runtime.run import Run
from prag_ray.stages.compare.bench import Protocol
from prag_ray.stages.replay import target_names
from prag_ray.workspace.destinations import check_target


def export(run: Run, protocol: Protocol, target: Location) -> None:
    parts, tables = protocol.parts, dict[str, Iterator[pa.Table]]()
    if run.has_reviews:
        run.require("keywords")
        tables["reviews"] = (_reviews(protocol, shard) for shard in range(parts.catalogue.shards))
    if run.has_events:
        run.require("events")
        files = (parts.folder("events") / "events").children()
        tables["events"] = (file.read_table() for file in files)
        tables["targets"] = iter([target_names(parts)])
    if target.resolved().is_file():
        raise UserError(f"--export {target}: a file. Name a folder.")
    places = {name: check_target(target / name, flag="--export") for name in tables}
    for name, pieces in tables.items():
        batches = (batch for table in pieces for batch in table.to_batches() or [_empty(table)])
        write_batches(batches, places[name])
    run.say("export", f"wrote {', '.join(f'{name}/' for name in tables)} in {target}")


def _empty(table: pa.Table) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([], table.schema)


def _reviews(protocol: Protocol, shard: int) -> pa.Table:
    rows = protocol.parts.catalogue.rows(shard)
    table, targets = protocol.parts.catalogue.reviews(shard), protocol.targets.of(rows)
    for name in targets.column_names:
        table = table.append_column(name, targets[name])
    return table.append_column("sampled", pa.array(np.isin(rows, protocol.sample)))
