"""The stage `embed`."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pyarrow as pa

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.digests import text_digests
from prag_ray.data.reviews.lineage import Lineage
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device, EncoderConfig
from prag_ray.encode.embeddings import Embeddings, embedded, join_matrices, write_piece
from prag_ray.encode.encoder import warm_encoder
from prag_ray.runtime.quarantine import Quarantine
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.stages.wordings import carry_wordings
from prag_ray.workspace.snapshot import Snapshot


def embed(run: Run) -> None:
    """A text that the earlier reviews had keeps its vectors, and its wordings."""

    def work(reads: Snapshot, out: Location) -> Counts:
        corpus, settings = reads.corpus, reads.settings
        carry_wordings(run)
        earlier = last.embeddings if (last := reads.earlier_with("embed")) else None
        worker = partial(_embedder, corpus, settings.encoder, earlier, out)
        reports = map_shards(
            run, "embed", worker, range(corpus.pieces), out, settings.compute.device
        )
        if not (out / "items_evidence.npy").exists():  # the last that is joined
            join_matrices(corpus, out)
        (out / "matrices").remove()
        if aside := [review for report in reports for review in report["aside"]]:
            run.say("warning", f"set aside, as they killed their workers: {', '.join(aside)}")
        counts = {name: sum(report[name] for report in reports) for name in ("passages", "encoded")}
        return counts | {"aside": aside}

    run.stage("embed", work, "{passages:,} passages; {encoded:,} reviews encoded".format_map)


def _embedder(
    corpus: Corpus,
    config: EncoderConfig,
    earlier: Embeddings | None,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], Counts]:
    encoder = cache(partial(warm_encoder, config, device, threads))

    def work(piece: int) -> Counts:
        new, tables, aside = corpus.piece_rows(piece), [], np.zeros(0, int)
        if earlier:
            lineage, texts = Lineage(earlier.corpus, corpus), text_digests(corpus, new)[0]
            table, new = lineage.carried(new, texts, earlier.digests, earlier.of)
            tables.append(table)
        if len(new):
            places = Quarantine(out, piece).screen(
                len(new), lambda some: embedded(corpus, new[some], encoder())
            )
            aside = new[list(places)]
            tables.append(embedded(corpus, new, encoder(), aside.tolist()))
        passages = pa.concat_tables(tables).sort_by("row")
        write_piece(corpus, piece, passages, out)
        names = list(corpus.values("review_id", aside))
        return {"passages": len(passages), "encoded": len(new), "aside": names}

    return work
