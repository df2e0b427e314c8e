"""The stage `summaries`: every item's pros and cons."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow.compute as pc

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.errors import UserError
from prag_ray.evidence.points import Pools
from prag_ray.explain.config import SummariesConfig
from prag_ray.explain.summaries import Summaries
from prag_ray.explain.summariser import summarise
from prag_ray.moderation.record import Record
from prag_ray.retrieve.vocabulary import Vocabulary
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.explainer import StoredWordings
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.summaries import why_none

_SUMMARY = (
    "{rows:,} rows for {items:,} items, {texts:,} with a text; {worded:,} points newly worded"
)


def write_summaries(run: Run) -> None:
    def work(reads: Snapshot, out: Location) -> Counts:
        settings = reads.settings
        if not settings.explain.by_points or "topics" not in reads.stages:
            raise UserError(why_none(reads))
        folders = reads.folder("points"), reads.folder("keywords")
        worker = partial(
            _summariser,
            reads.corpus,
            *folders,
            StoredWordings.of(reads),
            reads.record,
            settings.summaries,
            settings.explain.max_doubt,
            out,
        )
        shards = range(reads.corpus.shards)
        reports = map_shards(run, "summaries", worker, shards, out, settings.compute.device)
        return {name: sum(report[name] for report in reports) for name in reports[0]}

    run.stage("summaries", work, _SUMMARY.format_map, run.snapshot.decided)


def _summariser(
    corpus: Corpus,
    points: Location,
    keywords: Location,
    stored: StoredWordings,
    record: Record,
    config: SummariesConfig,
    max_doubt: float,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], Counts]:
    pools, vocabulary = Pools(points, corpus), Vocabulary.load(keywords)
    wordings = stored.load(device, threads)

    def work(shard: int) -> Counts:
        items = np.unique(corpus.item[corpus.rows(shard)]).tolist()
        found = [(corpus.items[item], pools.of(item)) for item in items]
        choices = summarise(found, vocabulary, wordings, config, max_doubt)
        worded = wordings.save()
        (out / "choices" / shard_file(shard)).write_table(choices)
        table = Summaries(out, corpus, pools, record).shard(shard)
        (out / "summaries" / shard_file(shard)).write_table(table)
        return {
            "rows": len(table),
            "items": len(pc.unique(table["item"])),
            "texts": len(table) - table["text"].null_count,
            "worded": worded,
        }

    return work
