"""A user's file of pairs: into bundles by shard, and back out in its own order with the answers."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.data.storage.sorting import groups, sort
from prag_ray.data.storage.tables import strings
from prag_ray.errors import UserError

BUNDLE_ROWS = 10_000
TASK_BUNDLES = 5
PLACE = "prag place"  # a row's place in the user's file


def scatter(source: Source, corpus: Corpus, taken: list[str], out: Location) -> list[int]:
    """Writes bundles to `out/TASK/` and returns the tasks. Names in `taken` get a prefix.

    A task's pairs are all of one shard, and a shard with very many has several tasks.
    """
    with source.open(source.refuse) as batches:
        columns = source.find(batches.schema.names, ("item",), ("user",))
        others = [field for field in batches.schema if field.name not in columns.values()]
        own = {
            "user": pa.string(),
            "item": pa.string(),
            PLACE: pa.int64(),
            "prag shard": pa.int64(),
            "prag code": pa.int64(),
        }
        names = {name.lower() for name in (*taken, *own)}
        passed = []
        for field in others:
            name = field.name
            while name.lower() in names or (name != field.name and name in batches.schema.names):
                name = f"input_{name}"
            names.add(name.lower())
            passed.append(field.with_name(name))
        schema = pa.schema([*own.items(), *passed])

        def routed() -> Iterator[pa.RecordBatch]:
            done = 0
            for batch in batches:
                if not len(batch := _without_blank_rows(batch)):
                    continue
                items = [item.strip() for item in strings(batch[columns["item"]])]
                users = strings(batch[columns["user"]]) if "user" in columns else [""] * len(items)
                codes, places = (
                    corpus.items.codes(items),
                    np.arange(done, done := done + len(items)),
                )
                routing = [
                    [user.strip() or None for user in users],
                    items,
                    places,
                    corpus.shard_of(codes),
                    codes,
                ]
                yield pa.record_batch([*routing, *(batch[field.name] for field in others)], schema)

        ordered = sort(
            pa.RecordBatchReader.from_batches(schema, routed()), "prag shard", "prag code", PLACE
        )
        tasks: dict[tuple[int, int], int] = {}
        bundles = Counter[int]()
        for number, (shard, bundle) in enumerate(groups(ordered, "prag shard", BUNDLE_ROWS)):
            task = tasks.setdefault((shard, bundles[shard] // TASK_BUNDLES), len(tasks))
            (out / str(task) / shard_file(number)).write_table(bundle.drop_columns("prag code"))
            bundles[shard] += 1
    if not tasks:
        raise UserError(f"{source}: no rows. Give a row for each item to explain.")
    return list(tasks.values())


def gather(bundles: list[Location]) -> Iterator[pa.RecordBatch]:
    """The bundles' rows in the order of `PLACE`."""
    schema = bundles[0].read_table().schema
    every = (batch for bundle in bundles for batch in bundle.read_table().to_batches())
    ordered = sort(pa.RecordBatchReader.from_batches(schema, every), PLACE)
    return (batch.drop_columns(PLACE) for batch in ordered)


def _without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    return batch.filter(np.any([np.asarray(column.is_valid()) for column in batch], axis=0))
