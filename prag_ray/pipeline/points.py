"""The stage `points`: one actor fits the classifiers, then a pool groups each shard's passages."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from prag_ray.data.location import Location, cached, digest, part
from prag_ray.data.passages import readable
from prag_ray.encode.config import Device
from prag_ray.pipeline.parts import Parts
from prag_ray.pipeline.run import Counts, Run
from prag_ray.pipeline.workspace import recipe

RATED_PASSAGES = 8000  # of each polarity, at most
RATED_SHARDS = 64


def find_points(run: Run) -> None:
    def work(out: Location) -> Counts:
        from prag_ray.pipeline.shards import map_shards

        parts = run.parts
        map_shards(
            run,
            "points",
            partial(_fitter, parts, out),
            [0],
            out / "fit",
            run.settings.compute.device,
        )
        reports = map_shards(
            run, "points", partial(_grouper, parts, out), range(parts.catalogue.shards), out, "cpu"
        )
        return {name: sum(report[name] for report in reports) for name in reports[0]}

    run.stage("points", work, "{positive:,} positive, {negative:,} negative".format_map)


def _fitter(parts: Parts, out: Location, device: Device, threads: int) -> Callable[[int], None]:
    from prag_ray.encode.embeddings import vectors_of
    from prag_ray.encode.encoder import Encoder
    from prag_ray.explain.evidence import Classifiers
    from prag_ray.explain.examples import bundled_passages

    def work(_: int) -> None:
        bundled, config = bundled_passages(), parts.settings.encoder

        def encode(file: Path) -> None:
            with file.open("wb") as stream:
                np.save(stream, Encoder(config, device, threads).encode([p.text for p in bundled]))

        key = digest(recipe(parts.settings, ("encoder",)), device, bundled)
        vectors = np.load(cached(f"passages/{key}", encode))
        rated = _rated_sample(parts)
        texts = [readable(quote) for quote in rated["quote"].to_pylist()]
        liked = parts.catalogue.rating[rated["row"].to_numpy()] > parts.catalogue.scale.midpoint
        classifiers = Classifiers.fit(bundled, vectors, texts, vectors_of(rated), liked)
        classifiers.save(out)
        (out / "floor.json").write_json(classifiers.floor)

    return work


def _rated_sample(parts: Parts) -> pa.Table:
    """Passages of good reviews and of bad ones, from a sample of the shards."""
    catalogue, rng, tables = parts.catalogue, np.random.default_rng(parts.settings.seed), []
    shards = rng.permutation(catalogue.shards)[:RATED_SHARDS]
    for shard in shards.tolist():
        passages = parts.embeddings.passages(shard)
        signs = np.sign(catalogue.rating[passages["row"].to_numpy()] - catalogue.scale.midpoint)
        for sign in (1, -1):
            chosen = rng.permutation(np.flatnonzero(signs == sign))[: RATED_PASSAGES // len(shards)]
            tables.append(passages.take(chosen))
    return pa.concat_tables(tables)


def _grouper(parts: Parts, out: Location, device: Device, threads: int) -> Callable[[int], Counts]:
    from prag_ray.explain.evidence import Classifiers
    from prag_ray.explain.grouping import Grouper

    settings = parts.settings
    grouper = Grouper(
        parts.catalogue, Classifiers.load(out), settings.points, settings.reader.languages
    )

    def work(shard: int) -> Counts:
        points = grouper.points(parts.embeddings.passages(shard))
        (out / "points" / part(shard)).write_table(points)
        positive = int(points["positive"].to_numpy().sum())
        return {"positive": positive, "negative": len(points) - positive}

    return work
