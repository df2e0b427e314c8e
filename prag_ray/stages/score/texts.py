"""Scores a seeded sample of the test pairs' explanations, a shard at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from prag_ray.data.reviews.passages import readable
from prag_ray.data.storage.location import shard_file
from prag_ray.encode.config import Device
from prag_ray.encode.encoder import Encoder
from prag_ray.explain.explainer import Explainer
from prag_ray.explain.explanation import Request
from prag_ray.metrics.scorer import Record, ShardText, agreement, score_texts
from prag_ray.retrieve.marginal import Marginal
from prag_ray.retrieve.retriever import Retriever
from prag_ray.retrieve.strength import personalise
from prag_ray.retrieve.vocabulary import Vocabulary
from prag_ray.wording.entailment import Entailment
from prag_ray.workspace.snapshot import Snapshot

CONTROLS_JUDGED = 5  # one in so many of the judged pairs: the judge is the dearest step
REFERENCE_CHARACTERS = 300


@dataclass
class Judge:
    """The encoder and the NLI model that score texts. Each loads when first needed."""

    snapshot: Snapshot
    device: Device
    threads: int

    def encode(self, texts: list[str]) -> np.ndarray:
        return self._encoder.encode(texts)

    def entails(self, premises: list[str], claims: list[str]) -> list[bool]:
        return [chance > 0.5 for chance in self._nli.chances(premises, claims)] if claims else []

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.snapshot.settings.encoder, self.device, self.threads)

    @cached_property
    def _nli(self) -> Entailment:
        settings = self.snapshot.settings
        model, batch_tokens = settings.evaluate.judge_model, settings.check.batch_tokens
        return Entailment("evaluate.judge_model", model, batch_tokens, self.device)


class TextScorer:
    """Every actor draws the same sample, and the same shuffled users."""

    def __init__(self, snapshot: Snapshot, device: Device, threads: int) -> None:
        self._snapshot, self._corpus, self._config = (
            snapshot,
            snapshot.corpus,
            snapshot.settings.evaluate,
        )
        self._device, self._threads = device, threads
        self._rows, self._judge = (
            snapshot.test_sample(self._config.pairs),
            Judge(snapshot, device, threads),
        )
        self._strangers = np.roll(self._corpus.user[self._rows], 1)
        self._vocabulary = Vocabulary.load(snapshot.folder("keywords"))

    def __call__(self, shard: int) -> dict[str, list[Any]]:
        turns = np.flatnonzero(np.isin(self._rows, self._corpus.rows(shard)))
        if not len(turns):
            return {"texts": [], "agreement": []}
        passages = self._snapshot.embeddings.every_passage(shard, self._rows[turns])
        text = ShardText(self._corpus, passages)
        records = self._records(shard, turns.tolist(), text)
        score_texts(text, records, self._judge.encode, self._judge.entails)
        return {"texts": records, "agreement": self._agreement(self._rows[turns], text)}

    def _records(self, shard: int, turns: list[int], text: ShardText) -> list[Record]:
        """A record for each system's text, for the pairs that got an explanation."""
        table = (self._snapshot.folder("explain") / "explanations" / shard_file(shard)).read_table()
        answers = {(answer["user"], answer["item"]): answer for answer in table.to_pylist()}
        corpus, judged = self._corpus, self._config.judged
        rows = np.sort(self._rows[turns])
        given = dict(zip(rows.tolist(), corpus.features(rows), strict=True))
        records, pairs, requests = [], [], []
        for turn in turns:
            row = int(self._rows[turn])
            user, item = int(corpus.user[row]), corpus.items[corpus.item[row]]
            answer = answers[corpus.users[user], item]
            if answer["kind"] == "none":
                continue
            review = readable(next(corpus.texts(np.array([row]))))
            feature = self._vocabulary.feature(review, given[row])
            pair = {"turn": turn, "row": row, "user": user, "feature": feature, "judged": False}
            ours = {
                "system": "prag",
                "text": answer["text"],
                "kind": answer["kind"],
                "judged": turn < judged,
            }
            records.append(pair | ours | {"reference": review[:REFERENCE_CHARACTERS]})
            for system, said in text.controls(row, self._snapshot.settings.seed).items():
                records.append(
                    pair
                    | {"system": system, "text": said, "judged": turn < judged // CONTROLS_JUDGED}
                )
            pairs.append(pair)
            requests.append(Request(corpus.users[self._strangers[turn]], item, answer["polarity"]))
        others = self._explainer.explain(requests)
        self._explainer.wordings.save()
        return records + [
            pair | {"system": "shuffled", "text": other.text}
            for pair, other in zip(pairs, others, strict=True)
            if other.text
        ]

    def _agreement(self, rows: np.ndarray, text: ShardText) -> list[dict[str, float]]:
        if not self._config.agreement:
            return []
        users, items = self._corpus.user[rows], self._corpus.item[rows]
        queries = [
            personalise(
                retriever.predict(users, items).queries,
                marginal.means(users, items),
                self._snapshot.strength,
            )
            for retriever, marginal in self._mirrors
        ]
        return [
            agreement(text.vectors[pool], both)
            for row, *both in zip(rows, *queries, strict=True)
            if len(pool := text.pool(row))
        ]

    @cached_property
    def _mirrors(self) -> list[tuple[Retriever, Marginal]]:
        retrievers = [
            self._snapshot.retriever("evidence", self._device, mirror) for mirror in (False, True)
        ]
        return [(r, self._snapshot.marginal(r)) for r in retrievers]

    @cached_property
    def _explainer(self) -> Explainer:
        return self._snapshot.explainer(self._device, self._threads)
