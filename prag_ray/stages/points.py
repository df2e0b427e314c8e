"""The stage `points`: one actor fits the classifiers, then a pool groups each shard's passages."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from prag_ray.data.reviews.passages import readable
from prag_ray.data.reviews.revision import Lineage
from prag_ray.data.storage.cache import cached
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.runtime.run import Counts, Run
from prag_ray.workspace.plan import recipe
from prag_ray.workspace.snapshot import Snapshot

RATED_PASSAGES = 8000  # of each polarity, at most
RATED_SHARDS = 64

_SUMMARY = "{positive:,} positive, {negative:,} negative".format_map


def find_points(run: Run) -> None:
    def work(out: Location) -> Counts:
        from prag_ray.runtime.shards import map_shards

        fitter = partial(_fitter, run.snapshot, out)
        map_shards(run, "points", fitter, [0], out / "fit", run.settings.compute.device)
        return _group(run, None, False, out)

    run.stage("points", work, _SUMMARY)


def carry_points(run: Run, earlier: Snapshot, keep_wordings: bool) -> None:
    def work(out: Location) -> Counts:
        for file in filter(Location.is_file, earlier.folder("points").children()):
            file.copy_to(out / file.name)
        return _group(run, earlier, keep_wordings, out)

    run.stage("points", work, _SUMMARY, {"carried": earlier.stages["points"]})


def _group(run: Run, earlier: Snapshot | None, keep_wordings: bool, out: Location) -> Counts:
    from prag_ray.runtime.shards import map_shards

    snapshot = run.snapshot
    worker = partial(_grouper, snapshot, earlier, keep_wordings, out)
    reports = map_shards(run, "points", worker, range(snapshot.corpus.shards), out, "cpu")
    counts = {name: sum(report[name] for report in reports) for name in reports[0]}
    if not any(counts.values()):
        run.say(
            "warning",
            "no sentence gives a reason, so nothing can be explained. Check the column of texts; "
            "reviews that are not in English also need ratings",
        )
    return counts


def _fitter(
    snapshot: Snapshot, out: Location, device: Device, threads: int
) -> Callable[[int], None]:
    from prag_ray.encode.embeddings import vectors_of
    from prag_ray.encode.encoder import Encoder
    from prag_ray.evidence.classifiers import Classifiers
    from prag_ray.evidence.examples import bundled_passages

    def work(_: int) -> None:
        bundled, config = bundled_passages(), snapshot.settings.encoder

        def encode(file: Path) -> None:
            with file.open("wb") as stream:
                np.save(stream, Encoder(config, device, threads).encode([p.text for p in bundled]))

        key = digest(recipe(snapshot.settings, ("encoder",)), device, bundled)
        vectors = np.load(cached(f"passages/{key}", encode))
        rated = _rated_sample(snapshot)
        texts = [readable(quote) for quote in rated["quote"].to_pylist()]
        liked = snapshot.corpus.rating[rated["row"].to_numpy()] > snapshot.corpus.scale.midpoint
        classifiers = Classifiers.fit(bundled, vectors, texts, vectors_of(rated), liked)
        classifiers.save(out)
        (out / "floor.json").write_json(classifiers.floor)

    return work


def _rated_sample(snapshot: Snapshot) -> pa.Table:
    """Passages of good reviews and of bad ones, from a sample of the shards."""
    corpus, rng, tables = snapshot.corpus, np.random.default_rng(snapshot.settings.seed), []
    shards = rng.permutation(corpus.shards)[:RATED_SHARDS]
    for shard in shards.tolist():
        passages = snapshot.embeddings.passages(shard)
        signs = np.sign(corpus.rating[passages["row"].to_numpy()] - corpus.scale.midpoint)
        for sign in (1, -1):
            chosen = rng.permutation(np.flatnonzero(signs == sign))[: RATED_PASSAGES // len(shards)]
            tables.append(passages.take(chosen))
    return pa.concat_tables(tables)


def _grouper(
    snapshot: Snapshot,
    earlier: Snapshot | None,
    wordings: bool,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], Counts]:
    """In an update, only the items that have changed since the `earlier` snapshot are grouped."""
    from prag_ray.evidence.classifiers import Classifiers
    from prag_ray.evidence.grouping import Grouper
    from prag_ray.evidence.points import renumbered
    from prag_ray.wording.memo import carry_memos

    settings, corpus, embeddings = snapshot.settings, snapshot.corpus, snapshot.embeddings
    grouper = Grouper(corpus, Classifiers.load(out), settings.points, settings.reader.languages)
    lineage = earlier and Lineage.load(snapshot.folder("ingest"))

    def work(shard: int) -> Counts:
        rows, tables = corpus.sample(shard), []
        if earlier and lineage:
            rows, was = rows[np.isin(corpus.item[rows], lineage.touched)], lineage.shards[shard]
            tables.append(
                renumbered(
                    (earlier.folder("points") / "points" / shard_file(was)).read_table(), lineage
                )
            )
            if wordings:
                cited = corpus.reviews(shard)["review_id"]
                carry_memos(earlier.wordings, was, snapshot.wordings, shard, cited)
        tables.append(
            grouper.points(embeddings.of(rows[corpus.evidence[rows]]), embeddings.by_piece)
        )
        points = pa.concat_tables(table.cast(tables[-1].schema) for table in tables).sort_by("item")
        (out / "points" / shard_file(shard)).write_table(points)
        positive = int(points["positive"].to_numpy().sum())
        return {"positive": positive, "negative": len(points) - positive}

    return work
