"""The encoder and the NLI model that score texts for a sample of the test pairs."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from prag_ray.encode.config import Device, EncoderConfig
from prag_ray.encode.embeddings import Embeddings
from prag_ray.encode.encoder import Encoder, warm_encoder
from prag_ray.encode.pretrained import identity
from prag_ray.encode.warm import warm
from prag_ray.evidence.entailment import Entailment
from prag_ray.metrics.config import EvaluateConfig
from prag_ray.metrics.scorer import Record, ShardText, score_texts


class Judging(NamedTuple):
    embeddings: Embeddings
    sample: np.ndarray  # rows of test reviews, in the order in which they are judged
    encoder: EncoderConfig
    config: EvaluateConfig
    batch_tokens: int
    seed: int


class Judge:
    """Each model loads when it is first needed."""

    def __init__(self, judging: Judging, device: Device, threads: int) -> None:
        self._judging, self._device, self._threads = judging, device, threads

    def pairs(self, shard: int) -> tuple[ShardText, list[Record]]:
        """The shard's passages, and the start of a record for each of its pairs in the sample."""
        embeddings, sample = self._judging.embeddings, self._judging.sample
        corpus, judged = embeddings.corpus, self._judging.config.judged
        turns = np.flatnonzero(np.isin(sample, corpus.rows(shard)))
        return ShardText(corpus, embeddings.every_passage(shard, sample[turns])), [
            {"turn": turn, "row": row, "user": int(corpus.user[row]), "judged": turn < judged}
            for turn, row in zip(turns.tolist(), sample[turns].tolist(), strict=True)
        ]

    def scored(self, text: ShardText, records: list[Record]) -> list[Record]:
        score_texts(text, records, self._encoder.encode, self._entails)
        return records

    def _entails(self, premises: list[str], claims: list[str]) -> list[bool]:
        return [chance > 0.5 for chance in self._nli.chances(premises, claims)] if claims else []

    @cached_property
    def _encoder(self) -> Encoder:
        return warm_encoder(self._judging.encoder, self._device, self._threads)

    @cached_property
    def _nli(self) -> Entailment:
        model, batch_tokens = self._judging.config.judge_model, self._judging.batch_tokens
        load = partial(Entailment, "evaluate.judge_model", model, batch_tokens, self._device)
        return warm("judge", (identity(model), batch_tokens, self._device), load)
