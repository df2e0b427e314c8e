"""Gives another sentence to each item of a list that has the same one as an item above it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

import pyarrow as pa

from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.explain.explanation import Request, to_json
from prag_ray.runtime.run import Run
from prag_ray.runtime.shards import map_shards
from prag_ray.stages.explain import saved
from prag_ray.stages.lists import SESSION
from prag_ray.workspace.explainer import StoredExplainer


def without_repeats(
    run: Run,
    stored: StoredExplainer,
    language: str | None,
    answers: Iterable[pa.RecordBatch],
    sizes: list[int],
    out: Location,
) -> Iterator[pa.RecordBatch]:
    """`answers` are in the order of their lists, and `sizes` cuts them between two lists."""
    due = []
    for shard, table in enumerate(_cut(iter(answers), sizes)):
        (out / "joined" / shard_file(shard)).write_table(table)
        said = table.select(["session", "text"]).drop_null()
        if len(said.group_by(said.column_names).aggregate([])) < len(said):
            due.append(shard)
    map_shards(
        run,
        "explain",
        partial(_mender, stored, language, out),
        due,
        out,
        run.settings.compute.device,
    )
    files = (out / ("mended" if n in due else "joined") / shard_file(n) for n in range(len(sizes)))
    return (batch for file in files for batch in file.read_table().to_batches())


def _cut(batches: Iterator[pa.RecordBatch], sizes: list[int]) -> Iterator[pa.Table]:
    held = pa.table(next(batches))
    for size in sizes:
        while len(held) < size:
            held = pa.concat_tables([held, pa.table(next(batches))])
        yield held[:size]
        held = held[size:]


def _mender(
    stored: StoredExplainer, language: str | None, out: Location, device: Device, threads: int
) -> Callable[[int], None]:
    explainer = stored.load(device, threads)

    def work(shard: int) -> None:
        table = (out / "joined" / shard_file(shard)).read_table()
        rows = table.to_pylist()
        for _, listed in groupby(rows, itemgetter("session")):
            said = [row for row in listed if row["text"]]
            if len({row["text"] for row in said}) < len(said):
                asked = [
                    Request(row["user"], row["item"], "positive", row[SESSION], language)
                    for row in said
                ]
                for row, answer in zip(said, explainer.explain_list(asked), strict=True):
                    row |= to_json(answer)
        saved(stored, explainer)
        (out / "mended" / shard_file(shard)).write_table(pa.Table.from_pylist(rows, table.schema))

    return work
