"""The stage `topics`: one worker learns the topics, the neutral rating and the sides of words."""

from collections.abc import Callable
from functools import partial

import numpy as np

from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.encode.embeddings import Embeddings, vectors_of
from prag_ray.evidence.config import TopicsConfig
from prag_ray.evidence.mentions.finder import Finder
from prag_ray.evidence.mentions.tagger import Taggers
from prag_ray.evidence.mentions.verdicts import Clauses
from prag_ray.learn.past import Past
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.wording.remote.naming import named
from prag_ray.wording.remote.server import Server
from prag_ray.workspace.carrying import copy_model, start_of
from prag_ray.workspace.snapshot import Snapshot

REVIEWS, PIECES = 8000, 64  # in the sample, at most
NAMED = 8  # topics in the summary line
_INPUTS = "inputs.json"


def find_topics(run: Run) -> None:
    """The earlier ones are kept while the reviews are much the same, so that counts compare."""
    remote = run.settings.remote
    naming = remote.model and remote.name_topics and not run.settings.topics.names
    namer = [remote.model, remote.max_tokens] if naming else None

    def work(reads: Snapshot, out: Location) -> Counts:
        settings, scale = reads.settings, reads.corpus.scale
        start, inputs = start_of(reads, "topics"), {"namer": namer}
        if start.folder and _were_made_with(start.folder, inputs):
            copy_model(start.folder, out)
            finder = Finder.load(out)
            return start.save(out) | {"names": finder.topics.names, "neutral": finder.sides.neutral}
        Past(reads.stages.get("erased")).save(out)
        (out / _INPUTS).write_json(inputs)
        server = reads.server if namer else None
        worker = partial(
            _fitter, reads.clauses, reads.embeddings, settings.topics, server, settings.seed, out
        )
        [counts] = map_shards(run, "topics", worker, [0], out, settings.compute.device)
        if counts["neutral"] != scale.midpoint:
            run.say(
                "warning",
                f"ratings run from {scale.low:g} to {scale.high:g}, but the texts turn from "
                f"complaint to praise at {counts['neutral']:g}, so that counts as neutral and not "
                f"{scale.midpoint:g}. If the file mixes two scales, bring them to one",
            )
        return counts

    run.stage("topics", work, _summary, namer)


def _were_made_with(folder: Location, inputs: Counts) -> bool:
    return (file := folder / _INPUTS).exists() and file.read_json() == inputs


def _summary(counts: Counts) -> str:
    names = counts["names"]
    kept = " kept" * ("drift" in counts)
    return f"{len(names)}{kept}: {', '.join(names[:NAMED])}" + ", …" * (len(names) > NAMED)


def _fitter(
    clauses: Clauses,
    embeddings: Embeddings,
    config: TopicsConfig,
    server: Server | None,
    seed: int,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], Counts]:
    def work(_: int) -> Counts:
        corpus, rng = clauses.corpus, np.random.default_rng(seed)
        pieces = rng.permutation(corpus.pieces)[:PIECES].tolist()
        rows = np.concatenate([corpus.piece_rows(piece) for piece in pieces])
        rows = np.sort(rng.permutation(rows[corpus.evidence[rows]])[:REVIEWS])
        sample, taggers = clauses.of(rows), Taggers(device, threads)
        finder = Finder.fit(sample, corpus, config, taggers)
        if server:
            finder = named(finder, sample, corpus.rating, server, taggers)
        finder.save(out)
        # The encoder's mean cosine between sentences: 0.1 for some encoders, 0.8 for others.
        vectors = vectors_of(embeddings.of(rows[:: len(rows) // 500 + 1]))
        floor = np.square(vectors.sum(0) / max(len(vectors), 1)).sum()
        (out / "floor.json").write_json(min(float(floor), 0.9))
        return {"names": finder.topics.names, "neutral": finder.sides.neutral}

    return work
