"""Groups an item's qualifying passages into points: a lead, and the passages that say the same."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from prag_ray.data.config import COPY_LENGTH
from prag_ray.data.reviews.corpus import SAMPLE, Corpus
from prag_ray.data.reviews.passages import readable
from prag_ray.encode.embeddings import vector_column, vectors_of
from prag_ray.evidence import screen
from prag_ray.evidence.backing import add_backers, repeats
from prag_ray.evidence.classifiers import Classifiers
from prag_ray.evidence.config import PointsConfig
from prag_ray.evidence.languages import in_main_language
from prag_ray.evidence.points import POINTS, READY_BONUS, SUPPORTERS
from prag_ray.evidence.stems import content

LENGTHS = range(3, 56)  # in words; the reader can mend a fragment and shorten a long sentence
FOREIGN_LENGTHS = range(20, 250)  # in characters, as some scripts have no spaces
SURE = 0.7  # of a passage's polarity
REACH_PASSAGES = 8192  # of an item, from which reach is estimated

#: The passages of some rows, a piece at a time.
Reading = Callable[[np.ndarray], Iterable[pa.Table]]


class Grouper:
    """`languages` are those that the reader can word. The classifiers know English only."""

    def __init__(
        self,
        corpus: Corpus,
        classifiers: Classifiers,
        config: PointsConfig,
        languages: tuple[str, ...],
    ) -> None:
        self._corpus, self._classifiers = corpus, classifiers
        self._config, self._languages = config, languages

    def points(self, passages: pa.Table, read: Reading | None = None) -> pa.Table:
        """The points of a shard's passages, sorted by item.

        Where those are a sample of an item's, `read` gives the rest, which add to the support.
        """
        items = self._corpus.item[passages["row"].to_numpy()]
        found = [
            point | {"item": item}
            for item, start, count in zip(
                *np.unique(items, return_index=True, return_counts=True), strict=True
            )
            for point in self._of_item(passages.slice(start, count), read)
        ]
        vectors = np.array([point["vector"] for point in found], np.float32)
        vectors = vectors.reshape(len(found), passages["vector"].type.byte_width // 2)
        return pa.Table.from_pylist(found, POINTS).append_column("vector", vector_column(vectors))

    def _of_item(self, passages: pa.Table, read: Reading | None) -> list[dict[str, Any]]:
        rows, vectors = passages["row"].to_numpy(), vectors_of(passages)
        texts = [readable(quote) for quote in passages["quote"].to_pylist()]
        language, spoken = in_main_language(texts, rows.tolist(), "en")
        quality, signs, grumbles = self._judge(texts, vectors, rows, language)
        # In a review with the top rating, a complaint is often about some other item.
        scale = self._corpus.scale
        suspect = (signs < 0) & (self._corpus.rating[rows] >= scale.high) & scale.rated
        usable = _originals(rows, texts) & np.array(spoken) & (quality >= self._config.min_quality)
        usable &= np.array([not screen.is_unsafe(text) for text in texts])
        kept, grumbles = np.flatnonzero(usable & (signs != 0)), np.flatnonzero(usable & grumbles)
        ready = np.zeros(len(texts), bool)
        ready[kept] = [screen.is_printable(texts[i]) for i in kept]
        kept = kept[np.argsort(-(quality + READY_BONUS * ready)[kept], kind="stable")]
        reach = _reach(vectors[kept], vectors[:REACH_PASSAGES], rows[:REACH_PASSAGES])

        stems = [content(text) for text in texts]
        counts = Counter(stem for found in stems for stem in found)
        weights = {stem: math.log((len(texts) + 1) / n) for stem, n in counts.items()}
        authors, sides, pool = self._corpus.user[rows[kept]], signs[kept], vectors[kept]
        citations = passages.drop_columns(["row", "vector"]).to_pylist()
        free, made, floor = np.ones(len(kept), bool), Counter[int](), self._classifiers.floor
        points = []

        for place, lead in enumerate(kept):
            if not free[place] or made[sides[place]] >= self._config.per_item:
                continue
            nearness = (pool @ pool[place] - floor) / (1 - floor)
            agreeing = sides == sides[place]
            related = nearness >= self._config.related
            near = np.flatnonzero(
                agreeing & (nearness >= self._config.same) & (authors != authors[place])
            )
            same = [
                other
                for other in near[np.argsort(-nearness[near], kind="stable")]
                if repeats(stems[lead], stems[kept[other]], weights)
            ]
            free[same] = False
            backers = {int(authors[other]): kept[other] for other in reversed(same)}  # nearest wins
            order = list(dict.fromkeys(authors[[place, *same]].tolist()))
            opposed = set(authors[related & ~agreeing])
            if sides[place] > 0:
                about = (vectors[grumbles] @ pool[place] - floor) / (1 - floor)
                opposed.update(self._corpus.user[rows[grumbles[about >= self._config.related]]])
            if len(opposed) > len(set(authors[related & agreeing])):
                continue
            if not backers and (suspect[lead] or screen.speaks_for_everyone(texts[lead])):
                continue
            made[sides[place]] += 1
            points.append(
                {
                    "positive": bool(sides[place] > 0),
                    "quality": quality[lead],
                    "reach": reach[place],
                    "ready": bool(ready[lead]),
                    "readable": language in self._languages,
                    "authors": order,
                    "citations": [
                        citations[p]
                        for p in (lead, *map(backers.__getitem__, order[1 : SUPPORTERS + 2]))
                    ],
                    "vector": vectors[lead],
                }
            )

        corpus = self._corpus
        if read and points and len(every := corpus.rows_of(corpus.item[rows[0]])) > SAMPLE:
            rest = read(np.setdiff1d(every[corpus.evidence[every]], rows))
            cosine = floor + self._config.same * (1 - floor)
            add_backers(points, rest, corpus.user, cosine, weights, partial(self._sides, language))
        return points

    def _sides(self, language: str, passages: pa.Table) -> np.ndarray:
        texts = [readable(quote) for quote in passages["quote"].to_pylist()]
        quality, signs, _ = self._judge(
            texts, vectors_of(passages), passages["row"].to_numpy(), language
        )
        return (
            signs * (quality >= self._config.min_quality) * [not screen.is_unsafe(t) for t in texts]
        )

    def _judge(
        self, texts: list[str], vectors: np.ndarray, rows: np.ndarray, language: str
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each passage's quality; its polarity as 1, −1, or 0 where it cannot be used; and
        whether it grumbles: leans towards a complaint in a bad review, too little to be shown.
        """
        rated = np.sign(self._corpus.rating[rows] - self._corpus.scale.midpoint).astype(int)
        if language != "en":
            signs = rated * [len(text) in FOREIGN_LENGTHS for text in texts]
            return np.ones(len(texts)), signs, np.zeros(len(texts), bool)
        quality, positive = self._classifiers.judge(texts, vectors)
        # Praise in a bad review is often sarcasm, while a good review's complaint is usually meant.
        signs = ((positive >= SURE) & (rated >= 0)).astype(int) - (positive <= 1 - SURE)
        quality = quality * np.maximum(positive, 1 - positive)
        if not self._config.filter:
            quality = np.ones(len(texts))
        stated = np.array([len(t.split()) in LENGTHS and "?" not in t for t in texts])
        return quality, signs * stated, stated & (signs == 0) & (positive < 0.5) & (rated < 0)


def _originals(rows: np.ndarray, texts: list[str]) -> np.ndarray:
    """False for the passages of a review that copies an earlier one, under any author's name."""
    firsts: dict[str | int, int] = {}
    for row, passages in groupby(zip(rows.tolist(), texts, strict=True), itemgetter(0)):
        review = " ".join(text for _, text in passages).casefold()
        firsts.setdefault(review if len(review) >= COPY_LENGTH else row, row)
    return np.isin(rows, list(firsts.values()))


def _reach(leads: np.ndarray, vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each lead's cosine to the nearest passage of a review, averaged over the reviews."""
    reviews = np.split(vectors, np.flatnonzero(np.diff(rows)) + 1)
    return np.mean([(review @ leads.T).max(0) for review in reviews], axis=0)
