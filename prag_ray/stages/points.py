"""The stage `points`: each item's mentions, the points that they make, and who makes them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.lineage import Lineage
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.encode.embeddings import Embeddings
from prag_ray.evidence.config import PointsConfig
from prag_ray.evidence.entailment import warm_entailment
from prag_ray.evidence.grouping import Grouper
from prag_ray.evidence.mentions.finder import Finder
from prag_ray.evidence.mentions.verdicts import Clauses
from prag_ray.evidence.points import ABOUT
from prag_ray.evidence.tables import Tables
from prag_ray.evidence.topics.interests import write_interests
from prag_ray.moderation.record import Record
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class _Task:
    clauses: Clauses
    embeddings: Embeddings
    topics: Location
    config: PointsConfig
    languages: tuple[str, ...]
    batch_tokens: int
    oldest: datetime | None
    record: Record
    earlier: Snapshot | None
    same_topics: bool
    out: Location


def find_points(run: Run) -> None:
    """Earlier judgements are reused, and so are the points of an item that has not changed."""

    def work(reads: Snapshot, out: Location) -> Counts:
        settings, corpus, topics = reads.settings, reads.corpus, reads.folder("topics")
        oldest = _oldest(run, corpus, settings.points.max_age_days)
        earlier = reads.earlier_with("points", "topics")
        task = _Task(
            reads.clauses,
            reads.embeddings,
            topics,
            settings.points,
            settings.reader.languages,
            settings.check.batch_tokens,
            oldest,
            reads.record,
            earlier,
            bool(earlier and Finder.is_same(earlier.folder("topics"), topics)),
            out,
        )
        worker, device = partial(_grouper, task), settings.compute.device
        reports = map_shards(run, "points", worker, range(corpus.shards), out, device)
        finder = Finder.load(topics)
        joiner = partial(_interests, corpus, finder.topics.names, out)
        map_shards(run, "points", joiner, [0], out / "fit", "cpu")
        (topics / "floor.json").copy_to(out / "floor.json")
        (out / ABOUT).write_json({"topics": finder.topics.names, "neutral": finder.sides.neutral})
        counts: Counts = {
            name: sum(report.get(name, 0) for report in reports)
            for name in ("mentions", "positive", "negative", "judged")
        }
        for name in ("left_out", "unprintable"):
            counts[name] = dict(sum((Counter(r[name]) for r in reports), Counter()).most_common())
        if not counts["positive"] + counts["negative"]:
            run.say(
                "warning",
                "no sentence gives a reason, so nothing can be explained. Check the column of "
                "texts, and their language",
            )
        return counts

    run.stage("points", work, _summary)


def _summary(counts: Counts) -> str:
    found = "{mentions:,} mentions; {positive:,} positive points, {negative:,} negative"
    lines = [(found + "; {judged:,} pairs of claims newly judged").format_map(counts)]
    for name, start in (("left_out", "clauses left out"), ("unprintable", "counted, never shown")):
        if reasons := counts[name]:
            lines.append(f"{start}: " + ", ".join(f"{n:,} {why}" for why, n in reasons.items()))
    return "\n".join(lines)


def _oldest(run: Run, corpus: Corpus, days: float | None) -> datetime | None:
    """Age is counted from the newest review, so that one export always gives one result."""
    if days is None:
        return None
    firsts = [corpus.newest[corpus.added[corpus.newest] == added][:1] for added in (True, False)]
    if not (times := list(filter(None, corpus.values("time", np.concatenate(firsts))))):
        run.say("warning", "points.max_age_days has no effect, as the reviews have no time")
        return None
    newest = min(max(times), datetime.now(UTC).replace(tzinfo=None))
    return newest - min(timedelta(days=min(days, 365_000)), newest - datetime.min)


def _grouper(task: _Task, device: Device, threads: int) -> Callable[[int], Counts]:
    corpus, config = task.clauses.corpus, task.config

    def entails(premises: Sequence[str], claims: Sequence[str]) -> list[float]:
        model = warm_entailment("points.model", config.model, task.batch_tokens, device)
        return model.chances(premises, claims)

    def keeps(item: str, quote: str) -> bool:
        return bool((own := rules.of(item)) and own.keeps(quote))

    finder, rules = Finder.load(task.topics), task.record.rules()
    grouper = Grouper(
        task.clauses, task.embeddings, finder, entails, config, task.languages, task.oldest, keeps
    )

    lineage = task.earlier and Lineage(task.earlier.corpus, corpus)

    def is_decided(item: int) -> bool:
        return bool((own := rules.of(corpus.items[item])) and own.decisions)

    def grouped(shard: int) -> Tables:
        if not (task.earlier and lineage):
            grouper.judgements.recall([])
            return grouper.tables(shard)
        items, folder = np.unique(corpus.item[corpus.rows(shard)]), task.earlier.folder("points")
        old, kept = [Tables.read(folder, was) for was in lineage.old_shards(items)], items[:0]
        grouper.judgements.recall(tables.judgements for tables in old)
        if task.same_topics and not task.oldest:  # as any item's reviews may have grown too old
            kept = lineage.untouched(
                items, task.earlier.embeddings.digests, task.embeddings.digests
            )
            kept = kept[~np.fromiter(map(is_decided, kept.tolist()), bool)]
        return grouper.tables(shard, np.setdiff1d(items, kept)).with_untouched(old, lineage, kept)

    def work(shard: int) -> Counts:
        tables = grouped(shard)
        tables.write(task.out, shard)
        positive = int(tables.points["positive"].to_numpy().sum())
        reasons = {"left_out": Counter[str](), "unprintable": Counter[str]()}
        for row in tables.left_out.to_pylist():
            reasons["unprintable" if row["counts"] else "left_out"][row["reason"]] += row["clauses"]
        return reasons | {
            "mentions": len(tables.mentions.group_by(["review_id", "start"]).aggregate([])),
            "positive": positive,
            "negative": len(tables.points) - positive,
            "judged": grouper.judgements.asked,
        }

    return work


def _interests(
    corpus: Corpus, topics: list[str], out: Location, device: Device, threads: int
) -> Callable[[int], None]:
    def work(_: int) -> None:
        tallies = ((out / "tallies" / shard_file(n)).read_table() for n in range(corpus.shards))
        write_interests(tallies, len(corpus.users), topics, out)

    return work
