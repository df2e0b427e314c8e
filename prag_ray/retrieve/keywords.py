"""The keyword estimator (PRAG §5.2): from a vector to the words that its review would stress."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import readable
from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.encode.batches import in_batches
from prag_ray.encode.embeddings import Embeddings
from prag_ray.learn.past import FRESH, Start
from prag_ray.learn.weights import load_weights, save_weights
from prag_ray.retrieve.config import KeywordConfig
from prag_ray.retrieve.keyword_heads import DecoderHead, LinearHead
from prag_ray.retrieve.vocabulary import KEYWORDS, Vocabulary

WEIGHTS = "keywords.safetensors"
RECALL_REVIEWS = 500
BATCH = 64
SHORTLIST = 256  # words. Scoring all would be half the cost of a stored explanation


class KeywordLesson:
    """Recovers a review's top five tf-idf words from its vector.

    A head that goes on from its last weights keeps its vocabulary, and so the points' prompts.
    """

    def __init__(
        self,
        corpus: Corpus,
        embeddings: Embeddings,
        config: KeywordConfig,
        seed: int,
        start: Start = FRESH,
    ) -> None:
        def sample(split: int, size: int) -> np.ndarray:
            rows = np.setdiff1d(np.flatnonzero(corpus.part == split), start.past.spoiled)
            return np.sort(np.random.default_rng(seed).permutation(rows)[:size])

        def texts(rows: np.ndarray) -> Iterator[str]:
            return (readable(text) for text in corpus.texts(rows))

        train, valid = sample(TRAIN, config.max_reviews), sample(VALID, config.max_reviews // 8)
        self._start, last = start, start.folder
        self._vocabulary = vocabulary = (
            Vocabulary.load(last) if last else Vocabulary.fit(texts(train), config.vocabulary)
        )
        self._rows, self._vectors = np.concatenate([train, valid]), embeddings.reviews
        numbers = {word: number for number, word in enumerate(vocabulary.words)}
        self._labels = np.full((len(self._rows), KEYWORDS), -1)
        for labels, text in zip(self._labels, texts(self._rows), strict=True):
            top = vocabulary.top(text)
            labels[: len(top)] = [numbers[word] for word in top]
        usable = np.flatnonzero(self._labels[:, 0] >= 0)
        self.train, self.valid = usable[usable < len(train)], usable[usable >= len(train)]

        self._head: LinearHead | DecoderHead
        if last:
            self._head = _stored(last, config, self._vectors.shape[1], vocabulary)
        elif config.head == "gpt2":
            self._head = DecoderHead.pretrained(self._vectors.shape[1], vocabulary.words, config)
        else:
            self._head = LinearHead(self._vectors.shape[1], len(vocabulary.words))
            self._head.start_from(**self.batch(self.train))
        self.model: nn.Module = self._head

    def batch(self, examples: np.ndarray) -> dict[str, Tensor]:
        return {
            "vectors": torch.from_numpy(self._vectors[self._rows[examples]]).float(),
            "labels": torch.from_numpy(self._labels[examples]),
        }

    def losses(self, model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"keywords": model(**batch)}

    def save(self, out: Location) -> dict[str, float]:
        self._vocabulary.save(out)
        save_weights(self._head, out / WEIGHTS)
        if isinstance(self._head, DecoderHead):
            (out / "decoder.json").write_json(self._head.layout)
        return self._start.save(out) | ({"recall_at_5": self.recall()} if len(self.valid) else {})

    def recall(self) -> float:
        """The mean share of a validation review's keywords that the head names."""
        examples = self.valid[:: -(-len(self.valid) // RECALL_REVIEWS)]
        named = _decode(self._head.eval(), self._vectors[self._rows[examples]])
        shares = [
            np.isin(wanted[wanted >= 0], found).mean()
            for wanted, found in zip(self._labels[examples], named, strict=True)
        ]
        return float(np.mean(shares))


class KeywordEstimator:
    def __init__(
        self, folder: Location, config: KeywordConfig, dimensions: int, device: str = "cpu"
    ) -> None:
        self.vocabulary = Vocabulary.load(folder)
        self._head = _stored(folder, config, dimensions, self.vocabulary).to(device)
        self._table = self._head.table() if isinstance(self._head, LinearHead) else None

    def shortlist(self, anchors: np.ndarray) -> np.ndarray | None:
        """The words that are likely near any of these unit vectors, or None for all words."""
        if not self._table or len(self.vocabulary.words) <= SHORTLIST:
            return None
        logits = self._table[0] @ anchors.T + self._table[1][:, None]
        return np.sort(np.argpartition((logits.max(0) - logits).min(1), SHORTLIST)[:SHORTLIST])

    def estimate(
        self, vectors: np.ndarray, among: Sequence[np.ndarray | None] = ()
    ) -> list[list[str]]:
        """Up to five words for each unit vector, likeliest first, perhaps from its shortlist."""
        if self._table and (lists := [words for words in among if words is not None]):
            return [
                [self.vocabulary.words[n] for n in _likeliest(*self._table, words, vector).tolist()]
                for vector, words in zip(vectors.astype(np.float32), lists, strict=True)
            ]
        return [[self.vocabulary.words[n] for n in found] for found in _decode(self._head, vectors)]


def _stored(
    folder: Location, config: KeywordConfig, dimensions: int, vocabulary: Vocabulary
) -> LinearHead | DecoderHead:
    head = (
        DecoderHead(dimensions, (folder / "decoder.json").read_json(), config.beams)
        if config.head == "gpt2"
        else LinearHead(dimensions, len(vocabulary.words))
    )
    load_weights(head, folder / WEIGHTS)
    return head


@torch.inference_mode()
def _decode(head: LinearHead | DecoderHead, vectors: np.ndarray) -> list[list[int]]:
    inputs = torch.from_numpy(vectors).float().to(next(head.parameters()).device)
    return in_batches(lambda places: head.decode(inputs[places]), len(inputs), BATCH)


@njit(cache=True, fastmath=True)
def _likeliest(
    weights: np.ndarray, biases: np.ndarray, words: np.ndarray, vector: np.ndarray
) -> np.ndarray:
    logits, best = np.empty(len(words), np.float32), np.empty(KEYWORDS, np.int64)
    for place, word in enumerate(words):
        logit = biases[word]
        for unit in range(len(vector)):
            logit += weights[word, unit] * vector[unit]
        logits[place] = logit
    for rank in range(KEYWORDS):
        place = int(logits.argmax())
        best[rank], logits[place] = words[place], -1e30
    return best
