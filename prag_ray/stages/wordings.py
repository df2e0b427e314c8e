"""The stored wordings, which outlive the stages that add to them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from prag_ray.data.reviews.lineage import Lineage
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.runtime.run import Run
from prag_ray.runtime.shards import map_shards
from prag_ray.wording.memo import carry_memos
from prag_ray.workspace.folder import results_in


def clear_old_wordings(run: Run) -> None:
    current = run.snapshot.wordings
    for folder in results_in(current.parent):
        if folder != current:
            folder.remove()


def carry_wordings(run: Run) -> None:
    """From the earlier reviews to today's, as far as an item still has their texts."""
    now = run.snapshot
    if not (earlier := now.earlier) or (old := earlier.wordings) == (new := now.wordings):
        return
    erased = earlier.stages.get("erased") != now.stages.get("erased")
    if old.exists() and (now.settings.explain.by_points or not erased):  # its prompts quote many
        worker = partial(_carrier, now.lineage, old, new)
        map_shards(run, "wordings", worker, range(now.corpus.shards), new / ".carrying", "cpu")
        (new / ".carrying").remove()


def _carrier(
    lineage: Lineage, old: Location, new: Location, device: Device, threads: int
) -> Callable[[int], None]:
    def work(shard: int) -> None:
        corpus, columns = lineage.new, ["item", "text", "review_id"]
        shards = lineage.old_shards(np.unique(corpus.item[corpus.rows(shard)]))
        reviews = corpus.reviews(shard).select(columns).to_pylist()
        texts = {review["review_id"]: (review["item"], review["text"]) for review in reviews}
        owners, ids = {text: id_ for id_, text in texts.items()}, {}
        for was in shards:
            for review in lineage.old.reviews(was).select(columns).to_pylist():
                id_, text = review["review_id"], (review["item"], review["text"])
                if text in owners:
                    ids[id_] = id_ if texts.get(id_) == text else owners[text]
        carry_memos(old, shards, new, shard, ids)

    return work
