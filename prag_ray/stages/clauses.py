"""The stage `clauses`: cuts every passage into clauses, and tags them."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from prag_ray.data.reviews.lineage import Lineage
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.encode.embeddings import Embeddings
from prag_ray.evidence.mentions.tagger import Taggers
from prag_ray.evidence.mentions.verdicts import Clauses, review_languages, tagged
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.snapshot import Snapshot


def tag_clauses(run: Run) -> None:
    """A text that the earlier reviews had keeps its clauses."""

    def work(reads: Snapshot, out: Location) -> Counts:
        worker = partial(_tagger, reads.embeddings, reads.earlier_with("clauses"), out)
        pieces, device = range(reads.corpus.pieces), reads.settings.compute.device
        reports = map_shards(run, "clauses", worker, pieces, out, device)
        return {name: sum(report[name] for report in reports) for name in reports[0]}

    run.stage("clauses", work, "{clauses:,} clauses; {tagged:,} reviews tagged".format_map)


def _tagger(
    embeddings: Embeddings, earlier: Snapshot | None, out: Location, device: Device, threads: int
) -> Callable[[int], Counts]:
    corpus = embeddings.corpus

    def work(piece: int) -> Counts:
        new, tables, spoken = corpus.piece_rows(piece), [], []
        if earlier:
            texts, digests = embeddings.digests.texts[new], earlier.embeddings.digests
            lineage = Lineage(earlier.corpus, corpus)
            table, new = lineage.carried(new, texts, digests, earlier.clauses.of)
            tables, spoken = [table], review_languages(table)
        if len(new):
            tables.append(tagged(embeddings.of(new), corpus, Taggers(device, threads), spoken))
        Clauses(out, corpus).write(piece, found := pa.concat_tables(tables).sort_by("row"))
        return {"clauses": len(found), "tagged": len(new)}

    return work
