"""Examples for the report and the terminal: explained pairs and sessions, and summaries."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from prag_ray.data.splits import TRAIN
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.explain.explanation import Request, to_json
from prag_ray.lists.choice import Choice, Event
from prag_ray.report.page import in_context
from prag_ray.runtime.run import Run
from prag_ray.runtime.shards import map_shards
from prag_ray.runtime.single import on_worker
from prag_ray.stages.replay import scored
from prag_ray.workspace.explainer import StoredExplainer
from prag_ray.workspace.lister import StoredLister
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.summaries import load_summaries

EXAMPLES = 24
ITEMS = 6  # that are summarised, and explained where there are no test pairs
SESSIONS, CLICKS, LISTED = 4, 2, 3

Rows = list[dict[str, Any]]


def sample_pairs(run: Run, reads: Snapshot, out: Location) -> Rows:
    """Some explanations, with their titles and their citations in context."""
    corpus, rng, examples = reads.corpus, np.random.default_rng(reads.settings.seed), []
    files = (reads.folder("explain") / "explanations").children()
    for number in rng.permutation(len(files))[:EXAMPLES]:
        table = files[number].read_table()
        examples += table.take(
            rng.permutation(len(table))[: max(1, EXAMPLES // len(files))]
        ).to_pylist()
    if reads.decided and examples:  # which may be later than the stored ones
        asked = [[Request(e["user"], e["item"], e["polarity"])] for e in examples]
        examples = [answer for [answer] in _explained(run, reads, asked, out / "items")]
    elif not examples:
        asked = [[Request(None, item)] for item in corpus.most_reviewed(ITEMS)]
        examples = [answer for [answer] in _explained(run, reads, asked, out / "items")]
    titles = reads.titles()
    for example in examples:
        example["title"] = titles[example["item"]]
        rows = [corpus.find(citation["review_id"]) for citation in example["citations"]]
        texts = corpus.texts(np.array(rows, int))
        example["marked"] = [
            (c["review_id"], in_context(text, c["start"], c["end"]))
            for c, text in zip(example["citations"], texts, strict=True)
        ]
    return examples


def summaries_of(reads: Snapshot, products: int) -> Rows:
    """Those of the most reviewed items."""
    summaries, titles = load_summaries(reads), reads.titles()
    items = reads.corpus.most_reviewed(products)
    found = {item: summaries.of(item) for item in sorted(items)}  # so that each shard is read once
    return [{"item": item, "title": titles[item], "rows": found[item]} for item in items]


def sample_summaries(products: Rows) -> Rows:
    return [summary for summary in products[:ITEMS] if summary["rows"]]


def sample_sessions(run: Run, reads: Snapshot, out: Location) -> Rows:
    """The first clicks of a few held-out sessions, each with its `next` items."""
    clicks, lists, titles = on_worker(run, "report", partial(_listed, reads), out)
    if "explain" in reads.stages:
        asked = [
            [Request(None, found["item"], "positive", session) for found in listed]
            for session, listed in zip(clicks, lists, strict=True)
        ]
        for listed, answers in zip(lists, _explained(run, reads, asked, out / "next"), strict=True):
            for found, answer in zip(listed, answers, strict=True):
                found["explanation"] = answer
    return [
        {
            "session": [titles[item] or item for item in session],
            "next": [
                found | {"title": titles.get(found["item"]) or found["item"]} for found in listed
            ],
        }
        for session, listed in zip(clicks, lists, strict=True)
    ]


def _listed(reads: Snapshot, threads: int) -> tuple[list[list[str]], list[Rows], dict[str, Any]]:
    """The clicks, their lists, and the titles in both."""
    log, titles = reads.log, reads.titles()
    sessions = scored(log, reads.settings)[2] or log.sessions(TRAIN)
    chosen = np.random.default_rng(reads.settings.seed).permutation(len(sessions))[:SESSIONS]
    clicks = [
        [log.items[code] for code in sessions.items[slice(*sessions.starts[n : n + 2])][:CLICKS]]
        for n in chosen
    ]
    lister, choice = (
        StoredLister.of({"recommender": reads}).load(),
        Choice(LISTED, exclude_seen=True),
    )
    lists = [lister.recommend(list(map(Event, s)), None, "next", choice) for s in clicks]
    shown = chain(*clicks, (found["item"] for listed in lists for found in listed))
    return clicks, lists, {item: titles.get(item) for item in shown}


def _explained(run: Run, reads: Snapshot, asked: list[list[Request]], out: Location) -> list[Rows]:
    worker = partial(_explainer, StoredExplainer.of(reads), asked)
    return map_shards(run, "report", worker, [0], out, reads.settings.compute.device)[0]


def _explainer(
    stored: StoredExplainer, asked: list[list[Request]], device: Device, threads: int
) -> Callable[[int], list[Rows]]:
    explainer = stored.load(device, threads)
    return lambda _: [list(map(to_json, explainer.explain_list(requests))) for requests in asked]
