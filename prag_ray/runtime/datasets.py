"""Writes a user's Ray Dataset as files, from the nodes that hold its blocks."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import ray
from ray.data.block import BlockAccessor

from prag_ray.data.read.frames import unreadable
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.runtime.crews import on_cluster

FILE_ROWS = 100_000  # whatever its blocks hold, so that the same rows have the same fingerprint
GIVEN = ".given"  # the folder of a workspace in which datasets wait
_AT_ONCE = 256  # files, whose blocks are held meanwhile


@contextmanager
def written(dataset: ray.data.Dataset, name: str, workspace: Location) -> Iterator[Location]:
    """A Parquet folder that every node can read."""
    made = [folder for folder in (workspace / GIVEN).ancestry()[:2] if not folder.exists()]
    with tempfile.TemporaryDirectory() as scratch:
        out = workspace / GIVEN / uuid.uuid4().hex if on_cluster() else Location.of(scratch) / name
        try:
            with unreadable(name, out):
                _write_all(dataset, out)
            yield out
        finally:
            out.remove()
            for folder in made:
                folder.remove_if_empty()


def _write_all(dataset: ray.data.Dataset, out: Location) -> None:
    writing = []
    for number, held in enumerate(_files(dataset)):
        blocks, rows = zip(*held, strict=True)
        writing.append(_write.remote(out / shard_file(number), rows, *blocks))
        if len(writing) == _AT_ONCE:
            ray.get(writing.pop(0))
    ray.get(writing)


def _files(dataset: ray.data.Dataset) -> Iterator[list[tuple[ray.ObjectRef, range]]]:
    """For each: the blocks that have its rows, and which those are."""
    ordered = dataset.copy(dataset, _deep_copy=True)  # so that the user's context is left alone
    ordered.context.execution_options.preserve_order = True
    held, room = [], FILE_ROWS
    for bundle in ordered.iter_internal_ref_bundles():
        for block, about in zip(bundle.block_refs, bundle.metadata, strict=True):
            left = range(about.num_rows)
            while left:
                held.append((block, rows := left[:room]))
                left, room = left[room:], room - len(rows)
                if not room:
                    yield held
                    held, room = [], FILE_ROWS
    if held:
        yield held


@ray.remote
def _write(file: Location, ranges: list[range], *blocks: Any) -> None:
    tables = (BlockAccessor.for_block(block).to_arrow() for block in blocks)
    cut = [table.slice(rows.start, len(rows)) for table, rows in zip(tables, ranges, strict=True)]
    whole = pa.concat_tables(cut, promote_options="permissive")
    file.write_table(whole.combine_chunks().replace_schema_metadata())
