"""What every system is to write for a review: one sentence, with a feature word in it."""

import numpy as np
import pyarrow as pa

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import readable, spans
from prag_ray.retrieve.vocabulary import Vocabulary, words


class References:
    """The sentence is the first that holds the feature, as in NETE, cut to `max_words`."""

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, max_words: int) -> None:
        self._corpus, self._vocabulary, self._max_words = corpus, vocabulary, max_words

    def of(self, rows: np.ndarray) -> pa.Table:
        """`sentence` and `feature` of sorted rows. Without a given one, the top tf-idf word."""
        given, sentences, features = self._corpus.features(rows), [], []
        for text, feature in zip(self._corpus.texts(rows), given, strict=True):
            feature = self._vocabulary.feature(readable(text), feature)
            said = [readable(text[start:end]) for start, end in spans(text)] or [readable(text)]
            sentences.append(
                self.cut(next((s for s in said if feature in words(s)), said[0]), feature)
            )
            features.append(feature)
        return pa.table(
            [sentences, features], pa.schema({"sentence": "string", "feature": "string"})
        )

    def cut(self, sentence: str, feature: str = "") -> str:
        """Its start, or else the stretch that ends with the feature."""
        said = sentence.split()
        end = next((n for n, word in enumerate(said, 1) if feature in words(word)), 0)
        return " ".join(said[max(0, end - self._max_words) :][: self._max_words])
