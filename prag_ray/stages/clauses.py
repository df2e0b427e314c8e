"""The stage `clauses`: cuts every passage into clauses, and tags them."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.encode.embeddings import Embeddings
from prag_ray.evidence.mentions.tagger import Taggers
from prag_ray.evidence.mentions.verdicts import Clauses, tagged
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.snapshot import Snapshot


def tag_clauses(run: Run, earlier: Clauses | None = None) -> None:
    """In an update, the reviews that have `earlier` clauses keep them."""

    def work(reads: Snapshot, out: Location) -> Counts:
        worker = partial(_tagger, reads.embeddings, earlier, out)
        pieces, device = range(reads.corpus.pieces), reads.settings.compute.device
        return {"clauses": sum(map_shards(run, "clauses", worker, pieces, out, device))}

    run.stage("clauses", work, "{clauses:,} clauses".format_map)


def _tagger(
    embeddings: Embeddings, earlier: Clauses | None, out: Location, device: Device, threads: int
) -> Callable[[int], int]:
    corpus = embeddings.corpus

    def work(piece: int) -> int:
        new, tables = corpus.piece_rows(piece), []
        if earlier:
            table, new = corpus.lineage.carried(new, earlier.of)
            tables.append(table)
        if len(new):
            tables.append(tagged(embeddings.of(new), corpus, Taggers(device, threads)))
        Clauses(out, corpus).write(piece, found := pa.concat_tables(tables).sort_by("row"))
        return len(found)

    return work
