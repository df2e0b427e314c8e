"""The stage `points`: one worker fits the classifiers, then a pool groups each shard's passages."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from prag_ray.data.reviews.passages import readable
from prag_ray.data.storage.cache import cached
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device, EncoderConfig
from prag_ray.encode.embeddings import Embeddings, vectors_of
from prag_ray.encode.encoder import warm_encoder
from prag_ray.evidence.classifiers import Classifiers
from prag_ray.evidence.config import PointsConfig
from prag_ray.evidence.examples import bundled_passages
from prag_ray.evidence.grouping import Grouper
from prag_ray.evidence.points import renumbered
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.plan import recipe
from prag_ray.workspace.snapshot import Snapshot

RATED_PASSAGES = 8000  # of each polarity, at most
RATED_SHARDS = 64

_SUMMARY = "{positive:,} positive, {negative:,} negative".format_map


def find_points(run: Run) -> None:
    def work(reads: Snapshot, out: Location) -> Counts:
        settings = reads.settings
        key = recipe(settings, ("encoder",))
        fitter = partial(_fitter, reads.embeddings, settings.encoder, key, settings.seed, out)
        map_shards(run, "points", fitter, [0], out / "fit", settings.compute.device)
        return _group(run, reads, None, out)

    run.stage("points", work, _SUMMARY)


def carry_points(run: Run, earlier: Location) -> None:
    """Only the items that an update has changed are grouped again."""

    def work(reads: Snapshot, out: Location) -> Counts:
        for file in filter(Location.is_file, earlier.children()):
            file.copy_to(out / file.name)
        return _group(run, reads, earlier, out)

    run.stage("points", work, _SUMMARY, {"carried": earlier.name})


def _group(run: Run, reads: Snapshot, earlier: Location | None, out: Location) -> Counts:
    config, languages = reads.settings.points, reads.settings.reader.languages
    worker = partial(_grouper, reads.embeddings, config, languages, earlier, out)
    reports = map_shards(run, "points", worker, range(reads.corpus.shards), out, "cpu")
    counts = {name: sum(report[name] for report in reports) for name in reports[0]}
    if not any(counts.values()):
        run.say(
            "warning",
            "no sentence gives a reason, so nothing can be explained. Check the column of texts; "
            "reviews that are not in English also need ratings",
        )
    return counts


def _fitter(
    embeddings: Embeddings,
    config: EncoderConfig,
    key: str,
    seed: int,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], None]:
    """`key` names the encoder."""

    def work(_: int) -> None:
        bundled, corpus = bundled_passages(), embeddings.corpus

        def encode(file: Path) -> None:
            with file.open("wb") as stream:
                np.save(
                    stream, warm_encoder(config, device, threads).encode([p.text for p in bundled])
                )

        vectors = np.load(cached(f"passages/{digest(key, device, bundled)}", encode))
        rated = _rated_sample(embeddings, seed)
        texts = [readable(quote) for quote in rated["quote"].to_pylist()]
        liked = corpus.rating[rated["row"].to_numpy()] > corpus.scale.midpoint
        classifiers = Classifiers.fit(bundled, vectors, texts, vectors_of(rated), liked)
        classifiers.save(out)
        (out / "floor.json").write_json(classifiers.floor)

    return work


def _rated_sample(embeddings: Embeddings, seed: int) -> pa.Table:
    """Passages of good reviews and of bad ones, from a sample of the shards."""
    corpus, rng, tables = embeddings.corpus, np.random.default_rng(seed), []
    shards = rng.permutation(corpus.shards)[:RATED_SHARDS]
    for shard in shards.tolist():
        passages = embeddings.passages(shard)
        signs = np.sign(corpus.rating[passages["row"].to_numpy()] - corpus.scale.midpoint)
        for sign in (1, -1):
            chosen = rng.permutation(np.flatnonzero(signs == sign))[: RATED_PASSAGES // len(shards)]
            tables.append(passages.take(chosen))
    return pa.concat_tables(tables)


def _grouper(
    embeddings: Embeddings,
    config: PointsConfig,
    languages: tuple[str, ...],
    earlier: Location | None,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], Counts]:
    corpus = embeddings.corpus
    grouper = Grouper(corpus, Classifiers.load(out), config, languages)

    def work(shard: int) -> Counts:
        rows, tables = corpus.sample(shard), []
        if earlier:
            lineage = corpus.lineage
            rows, was = rows[np.isin(corpus.item[rows], lineage.touched)], lineage.shards[shard]
            tables.append(renumbered((earlier / "points" / shard_file(was)).read_table(), lineage))
        tables.append(
            grouper.points(embeddings.of(rows[corpus.evidence[rows]]), embeddings.by_piece)
        )
        points = pa.concat_tables(table.cast(tables[-1].schema) for table in tables).sort_by("item")
        (out / "points" / shard_file(shard)).write_table(points)
        positive = int(points["positive"].to_numpy().sum())
        return {"positive": positive, "negative": len(points) - positive}

    return work
