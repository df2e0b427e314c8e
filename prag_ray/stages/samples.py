"""Examples for the report and the terminal: explained test pairs, and explained sessions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from prag_ray.data.splits import TRAIN
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.model import Model
from prag_ray.runtime.run import Run
from prag_ray.stages.replay import scored
from prag_ray.workspace.snapshot import Snapshot

EXAMPLES = 24
ITEMS = 6  # that are explained where there are no test pairs
SESSIONS, CLICKS, LISTED = 4, 2, 3


def sample_pairs(run: Run, out: Location) -> list[dict[str, Any]]:
    """Some explanations, with their titles and their citations in context."""
    from prag_ray.report.page import in_context
    from prag_ray.runtime.shards import map_shards

    snapshot, corpus = run.snapshot, run.snapshot.corpus
    rng, examples = np.random.default_rng(snapshot.settings.seed), []
    files = (snapshot.folder("explain") / "explanations").children()
    for number in rng.permutation(len(files))[:EXAMPLES]:
        table = files[number].read_table()
        examples += table.take(
            rng.permutation(len(table))[: max(1, EXAMPLES // len(files))]
        ).to_pylist()
    if not examples:
        worker, device = partial(_most_reviewed, snapshot), run.settings.compute.device
        [examples] = map_shards(run, "report", worker, [0], out / "items", device)
    titles = snapshot.titles()
    for example in examples:
        example["title"] = titles[example["item"]]
        rows = [corpus.find(citation["review_id"]) for citation in example["citations"]]
        texts = corpus.texts(np.array(rows, int))
        example["marked"] = [
            (c["review_id"], in_context(text, c["start"], c["end"]))
            for c, text in zip(example["citations"], texts, strict=True)
        ]
    return examples


def _most_reviewed(
    snapshot: Snapshot, device: Device, threads: int
) -> Callable[[int], list[dict[str, Any]]]:
    model, counts = Model(lambda _: snapshot), np.bincount(snapshot.corpus.item)
    items = [snapshot.corpus.items[code] for code in np.argsort(-counts, kind="stable")[:ITEMS]]
    return lambda _: list(map(model.explain, items))


def sample_sessions(run: Run, out: Location) -> list[dict[str, Any]]:
    """The first clicks of a few held-out sessions, each with its `next` items."""
    from prag_ray.runtime.shards import map_shards

    device = run.settings.compute.device if run.has_reviews else "cpu"
    return map_shards(run, "report", partial(_lister, run.snapshot), [0], out, device)[0]


def _lister(
    snapshot: Snapshot, device: Device, threads: int
) -> Callable[[int], list[dict[str, Any]]]:
    model, sessions = Model(lambda _: snapshot), scored(snapshot)[2] or snapshot.log.sessions(TRAIN)
    titles = snapshot.titles()

    def title(item: str) -> str:
        return titles[item] or item

    def example(number: int) -> dict[str, Any]:
        start, end = sessions.starts[number : number + 2]
        clicks = [snapshot.log.items[code] for code in sessions.items[start:end][:CLICKS]]
        listed = model.recommend(
            clicks, k=LISTED, exclude=clicks, explain="explain" in snapshot.stages
        )
        return {
            "session": list(map(title, clicks)),
            "next": [found | {"title": title(found["item"])} for found in listed],
        }

    chosen = np.random.default_rng(snapshot.settings.seed).permutation(len(sessions))[:SESSIONS]
    return lambda _: list(map(example, chosen))
