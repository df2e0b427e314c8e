"""The stages that train the explainer: retriever, keywords, marginal and points."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from prag_ray.data.splits import VALID
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.learn.config import Schedule
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.points import find_points
from prag_ray.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from prag_ray.learn.loop import Lesson

UNTUNED_STRENGTH = 0.5  # where there is no validation pair to choose by


def train_retriever(run: Run) -> None:
    _fit(run, "retriever", _retriever_lesson, run.settings.retriever)


def train_explainer(run: Run) -> None:
    train_retriever(run)
    _fit(run, "keywords", _keyword_lesson, run.settings.keywords)
    run.stage("marginal", partial(_choose_strength, run), "strength {strength:g}".format_map)
    find_points(run)


def train_mirror(run: Run) -> None:
    """The retriever tied to the other side, which agreement@5 compares with the main one."""
    if "mirror" in run.snapshot.stages and run.workspace.stages["retriever"]["inputs"]:
        return  # an update has carried both over
    _fit(run, "mirror", partial(_retriever_lesson, mirror=True), run.settings.retriever)


def _fit(run: Run, stage: str, lesson: Callable[[Snapshot], "Lesson"], schedule: Schedule) -> None:
    def work(out: Location) -> Counts:
        from prag_ray.runtime import training

        return training.teach(run, stage, partial(lesson, run.snapshot), schedule, out)

    def summary(counts: Counts) -> str:
        recall = f", recall@5 {counts['recall_at_5']:.3f}" if "recall_at_5" in counts else ""
        return f"best after {counts['best_epoch']} of {counts['epochs']} epochs{recall}"

    run.stage(stage, work, summary)


def _retriever_lesson(snapshot: Snapshot, mirror: bool = False) -> "Lesson":
    from prag_ray.retrieve.retriever import RetrieverLesson

    config = snapshot.settings.retriever
    return RetrieverLesson(
        snapshot.corpus, snapshot.embeddings, config.mirrored() if mirror else config
    )


def _keyword_lesson(snapshot: Snapshot) -> "Lesson":
    from prag_ray.retrieve.keywords import KeywordLesson

    settings = snapshot.settings
    return KeywordLesson(snapshot.corpus, snapshot.embeddings, settings.keywords, settings.seed)


def _choose_strength(run: Run, out: Location) -> Counts:
    from prag_ray.retrieve.strength import STRENGTHS, choose_strength
    from prag_ray.runtime.shards import map_shards

    snapshot, config = run.snapshot, run.settings.marginal
    counts: Counts = {
        "strength": UNTUNED_STRENGTH if config.strength == "auto" else config.strength
    }
    if config.strength == "auto":
        valid = np.flatnonzero(snapshot.corpus.part == VALID)
        rows = np.sort(
            np.random.default_rng(run.settings.seed).permutation(valid)[: config.tuning_pairs]
        )
        shards = snapshot.corpus.shards_of(rows)
        worker = partial(_relevance, snapshot, rows)
        reports = map_shards(run, "marginal", worker, shards, out, run.settings.compute.device)
        if pairs := [pair for report in reports for pair in report]:
            relevance = np.mean(pairs, axis=0)
            counts["strength"] = choose_strength(relevance, config.tolerance)
            counts["relevance"] = {
                f"{s:g}": r for s, r in zip(STRENGTHS, relevance.tolist(), strict=True)
            }
    (out / "strength.json").write_json(counts["strength"])
    return counts


def _relevance(
    snapshot: Snapshot, rows: np.ndarray, device: Device, threads: int
) -> Callable[[int], list[list[float]]]:
    from prag_ray.retrieve.marginal import Marginal

    retriever = snapshot.retriever("train", device)
    marginal = Marginal(retriever, snapshot.settings.marginal, snapshot.settings.seed)

    def work(shard: int) -> list[list[float]]:
        from prag_ray.retrieve.strength import relevance_by_strength

        here = np.intersect1d(rows, snapshot.corpus.rows(shard))
        queries = retriever.predict(
            users := snapshot.corpus.user[here], items := snapshot.corpus.item[here]
        ).queries
        passages = snapshot.embeddings.every_passage(shard, here)
        return relevance_by_strength(
            snapshot.corpus, passages, here, queries, marginal.means(users, items)
        )

    return work
