"""Writes the rows of summaries."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np
import pyarrow as pa

from prag_ray.evidence.citation import Polarity
from prag_ray.evidence.points import Point, Pool
from prag_ray.explain.by_points import SHARED, is_plain, point_of, style
from prag_ray.explain.config import SummariesConfig
from prag_ray.explain.editor import USUAL, Attempt, edit
from prag_ray.explain.summaries import CHOICES, Summary
from prag_ray.retrieve.vocabulary import Vocabulary
from prag_ray.wording.wordings import Wordings

TRIED = 3  # points for a row, or as many as it has reviewers


def summarise(
    pools: Sequence[tuple[str, Pool]],
    vocabulary: Vocabulary,
    wordings: Wordings,
    config: SummariesConfig,
    max_doubt: float,
) -> pa.Table:
    """A row whose points all fail the editor keeps its counts, and has no text."""
    rows, candidates, spoken = [], [], []
    for item, pool in pools:
        order, usual = _ranked(pool), next(iter(pool.languages[pool.usual]), None)
        for language in dict.fromkeys([usual, *pool.languages]):
            own = [number for number in order if pool.languages[number] == language]
            for row in _counted(item, pool, config):
                rows.append(row)
                candidates.append(_best(pool, own, row, vocabulary))
                spoken.append({"language": language, "usual": language == usual})
    shown, said = edit(candidates, wordings, max_doubt, dict[Attempt, str]()), set()
    filled = []
    for row, found, marks in zip(rows, shown, spoken, strict=True):
        if found and (row.item, found.text) not in said:
            said.add((row.item, found.text))
            point = found.point
            cited = list(point.citations)
            row = replace(
                row, kind=found.kind, text=found.text, support=point.support, citations=cited
            )
        if row.text or marks["usual"]:
            filled.append(asdict(row) | marks)
    return pa.Table.from_pylist(filled, CHOICES)


def _counted(item: str, pool: Pool, config: SummariesConfig) -> Iterator[Summary]:
    """A topic that enough reviewers raise shows both its sides, however small one is."""
    for positive in (True, False):
        sides = [
            (len(who), len(others), topic)
            for (topic, side), who in pool.tallies.items()
            for others in [pool.tallies.get((topic, not side), set())]
            if side == positive and len(who | others) >= config.min_reviewers
        ]
        sides.sort(key=lambda side: (-side[0], side[1:]))
        for rank, (reviewers, opposed, topic) in enumerate(sides, 1):
            polarity: Polarity = "positive" if positive else "negative"
            yield Summary(item, topic, polarity, rank, reviewers, opposed, pool.reviews)


def _ranked(pool: Pool) -> list[int]:
    support = pool.counts()[0]
    scores = SHARED * (support >= 2) + 0.2 * np.log(support) + style(pool) + 0.1 * pool.fresh
    return [n for n in np.argsort(-scores, kind="stable") if pool.quality[n] >= USUAL.quality]


def _best(pool: Pool, order: list[int], row: Summary, vocabulary: Vocabulary) -> list[Point]:
    side = row.topic, row.polarity == "positive"
    best = [n for n in order if (pool.topics[n], pool.positive[n]) == side]
    best = best[: min(TRIED, row.reviewers)]
    points = [point_of(pool, number, vocabulary) for number in best]
    # Beside its counts, a claim need not be another's too.
    return [
        replace(p, plain=True) if p.likely and is_plain(pool, n) else p
        for p, n in zip(points, best, strict=True)
    ]
