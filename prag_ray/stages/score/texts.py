"""Scores a seeded sample of the test pairs' explanations, a shard at a time."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from prag_ray.data.reviews.passages import readable
from prag_ray.data.splits import VALID
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.evidence.mentions.finder import Finder
from prag_ray.evidence.mentions.verdicts import Clauses
from prag_ray.explain.explainer import Explainer
from prag_ray.explain.explanation import Request
from prag_ray.metrics.judge import Judging
from prag_ray.metrics.scorer import Record, ShardText, agreement
from prag_ray.retrieve.marginal import Marginal
from prag_ray.retrieve.vocabulary import Vocabulary
from prag_ray.stages.score.judging import RememberingJudge
from prag_ray.workspace.explainer import StoredExplainer, StoredMarginal

CONTROLS_JUDGED = 5  # one in so many of the judged pairs: the judge is the dearest step
REFERENCE_CHARACTERS = 300
STRANGERS = 3  # for each pair. Topic lift takes their mean, which narrows its interval


class Scored(NamedTuple):
    """What is scored. Without a `mirror`, agreement@5 is left out."""

    explanations: Location
    explainer: StoredExplainer
    mirror: StoredMarginal | None
    topics: tuple[Location, Clauses] | None  # for topic lift


class TextScorer:
    """Every worker has the same shuffled users."""

    def __init__(self, scored: Scored, judging: Judging, device: Device, threads: int) -> None:
        self._scored, self._device, self._threads = scored, device, threads
        self._judge = RememberingJudge(judging, device, threads, scored.explainer.wordings.folder)
        self._corpus = judging.embeddings.corpus
        self._judging, self._vocabulary = judging, Vocabulary.load(scored.explainer.keywords)
        users, count = self._corpus.user[judging.sample], STRANGERS if scored.topics else 1
        self._strangers = np.stack([np.roll(users, 1 + n) for n in range(count)], axis=1)

    def __call__(self, shard: int) -> dict[str, list[Any]]:
        text, pairs = self._judge.pairs(shard)
        if not pairs:
            return {"texts": [], "agreement": []}
        records = self._judge.scored(text, self._records(shard, pairs, text))
        rows = np.array([pair["row"] for pair in pairs])
        return {"texts": records, "agreement": self._agreement(rows, text)}

    def covered(self, shard: int) -> dict[str, int]:
        """Where there are no test pairs: how many of some validation pairs get a text."""
        corpus, most = self._corpus, self._judging.config.judged
        rows = np.flatnonzero((corpus.part == VALID) & (not len(self._judging.sample)))
        rows = np.intersect1d(rows[:: max(1, -(-len(rows) // max(most, 1)))], corpus.rows(shard))
        pairs = zip(corpus.values("user", rows), corpus.values("item", rows), strict=True)
        asked = [Request(user, item, "positive") for user, item in pairs]
        kinds = [answer.kind for answer in self._explainer.explain(asked)] if asked else []
        if asked:
            self._explainer.wordings.save()
        texts, generated = len(kinds) - kinds.count("none"), kinds.count("generated")
        return {"sampled": len(kinds), "coverage": texts, "generated": generated}

    def _records(self, shard: int, pairs: list[Record], text: ShardText) -> list[Record]:
        """A record for each system's text, for the pairs that got an explanation."""
        table = (self._scored.explanations / shard_file(shard)).read_table()
        answers = {(answer["user"], answer["item"]): answer for answer in table.to_pylist()}
        corpus, judging = self._corpus, self._judging
        rows = np.sort([pair["row"] for pair in pairs])
        given = dict(zip(rows.tolist(), corpus.features(rows), strict=True))
        raised, records, explained, requests = self._raised(rows), [], [], []

        def hit(row: int, topics: list[str | None]) -> Record:
            if raised is None:
                return {}
            return {"raised": sum((row, topic) in raised for topic in topics) / len(topics)}

        for pair in pairs:
            row, item = pair["row"], corpus.items[corpus.item[pair["row"]]]
            answer = answers[corpus.users[pair["user"]], item]
            if answer["kind"] == "none":
                continue
            review = readable(next(corpus.texts(np.array([row]))))
            pair = pair | {"feature": self._vocabulary.feature(review, given[row])}
            ours = {"system": "prag", "text": answer["text"], "kind": answer["kind"]}
            ours |= hit(row, [answer.get("topic")])
            records.append(pair | ours | {"reference": review[:REFERENCE_CHARACTERS]})
            judged = pair["turn"] < judging.config.judged // CONTROLS_JUDGED
            for system, said in text.controls(row, judging.seed).items():
                records.append(pair | {"system": system, "text": said, "judged": judged})
            explained.append(pair)
            strangers = self._strangers[pair["turn"]]
            requests += [
                Request(corpus.users[user], item, answer["polarity"]) for user in strangers
            ]
        theirs, count = self._explainer.explain(requests), self._strangers.shape[1]
        self._explainer.wordings.save()
        return records + [
            pair
            | {"system": "shuffled", "text": others[0].text, "judged": False}
            | hit(pair["row"], [other.topic for other in others])
            for n, pair in enumerate(explained)
            if (others := [other for other in theirs[n * count : (n + 1) * count] if other.text])
        ]

    def _raised(self, rows: np.ndarray) -> set[tuple[int, str]] | None:
        """The topics that each held-out review has a mention of."""
        if not self._scored.topics:
            return None
        folder, clauses = self._scored.topics
        return Finder.load(folder).raised(clauses.of(rows), self._corpus.rating)

    def _agreement(self, rows: np.ndarray, text: ShardText) -> list[dict[str, float]]:
        if not self._scored.mirror:
            return []
        users, items = self._corpus.user[rows], self._corpus.item[rows]
        queries = [marginal.queries(users, items) for marginal in self._mirrors]
        return [
            agreement(text.vectors[pool], both)
            for row, *both in zip(rows, *queries, strict=True)
            if len(pool := text.pool(row))
        ]

    @cached_property
    def _mirrors(self) -> list[Marginal]:
        assert self._scored.mirror
        return [self._explainer.marginal, self._scored.mirror.load(self._device)]

    @cached_property
    def _explainer(self) -> Explainer:
        return self._scored.explainer.load(self._device, self._threads)
