"""Finds whether an earlier release misread a file, so that only such a file is ingested again."""

import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import hashed_form, readable
from prag_ray.data.storage.hashes import hash64
from prag_ray.data.storage.location import Location
from prag_ray.runtime.run import Counts, Run
from prag_ray.workspace.snapshot import Snapshot

_MARK = "reread"


def reread(
    run: Run,
    stage: str,
    inputs: dict[str, Any],
    work: Callable[[Snapshot, Location], Counts] | None,
) -> dict[str, Any]:
    """The stage's inputs, with a mark if the same file now gives other rows.

    `work` reads the file, and is None where the file has not been given again.
    """
    record = run.workspace.stages.get(stage, {})
    if record.get("inputs") == inputs | {_MARK: True}:
        return record["inputs"]
    is_current = record.get("fingerprint") == run.workspace.fingerprint(stage, run.settings, inputs)
    if not (work and is_current) or "warnings" in record["counts"]:
        return inputs
    with tempfile.TemporaryDirectory() as scratch:
        counts = work(run.snapshot, new := Location.of(scratch))
        rows = _reviews if stage == "ingest" else _events
        same = sum(map(hash64, rows(run.workspace.folder(stage), False))) == sum(
            map(hash64, rows(new, True))
        )
    if same:
        record["counts"] = counts | record["counts"]
        return inputs
    run.say(stage, "this release reads the file otherwise, so it is ingested again")
    return inputs | {_MARK: True}


def _reviews(folder: Location, today: bool) -> Iterator[str]:
    """Markup and a suffix, which were once part of the passages, make a review differ."""
    corpus = Corpus(folder)
    yield from corpus.suffixes
    for shard in range(corpus.shards):
        for review in corpus.reviews(shard).to_pylist():
            shown = readable(review["text"]).casefold() if today else hashed_form(review["text"])
            cells = (
                review[name] for name in ("review_id", "user", "item", "rating", "time", "text")
            )
            yield repr([*cells, shown])


def _events(folder: Location, today: bool) -> Iterator[str]:
    """However a part is cut into files."""
    tables = (file.read_table() for file in (folder / "events").children())
    rows = (row for table in tables for batch in table.to_batches() for row in batch.to_pylist())
    return map(repr, enumerate(rows))
