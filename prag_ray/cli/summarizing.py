"""What `prag summarize` prints and writes."""

import pyarrow as pa

from prag_ray.cli.show import show_summary
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.output import write_batches
from prag_ray.errors import UserError
from prag_ray.explain.summaries import SUMMARIES
from prag_ray.workspace.destinations import check_destination
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.summaries import load_summaries

SHOWN = 3  # items, where none is named


def put_out(
    snapshot: Snapshot, item: str | None, to: Location | None, language: str | None
) -> None:
    """One item's summary or all of them, to the terminal or to a file."""
    summaries, corpus = load_summaries(snapshot), snapshot.corpus
    own = None if item is None else summaries.of(item, language)
    if item is not None and own is None:
        raise UserError(f"--item {item}: no review is of this item. The ids are in items/.")
    if to:
        tables = (
            summaries.shards(language) if own is None else [pa.Table.from_pylist(own, SUMMARIES)]
        )
        empty = pa.RecordBatch.from_pylist([], SUMMARIES)
        batches = (batch for table in tables for batch in table.to_batches() or [empty])
        write_batches(batches, check_destination(to))
        print(f"Summaries: {to}")
        return
    titles = snapshot.titles()
    for shown in corpus.most_reviewed(SHOWN) if item is None else [item]:
        show_summary(
            shown,
            titles.get(shown),
            own or summaries.of(shown, language) or [],
            whole=item is not None,
        )
    if item is None:
        print(f"Summaries: {snapshot.root / 'summaries'}")
