"""A catalogue's topics, and which of them a clause is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from prag_ray.evidence.mentions.tagger import known_topics, meanings, topic_scores
from prag_ray.evidence.stems import content

NO_TOPIC = -1
OVERALL = "overall"  # the topic of a verdict that names nothing, as "Love it!"
SURE, ALSO, BOTH = 0.52, 0.22, 0.65  # the least score of a topic, of a second one, and of the two
EITHER = 0.3  # the same for a clear clause, whose score may be shared, as by weight and portability
PLAUSIBLE = 0.2  # the tagger's score below which words alone cannot make a topic
WORDS = 0.4  # the share of a score that the catalogue's own words give
SUBJECT = 1.1  # the score of a topic whose word is the clause's subject
NAMED = 0.5  # the score for having the word, and the most for being near the topic's centre
NEAR = (0.3, 0.7)  # the cosines over which that rises

_SUBJECT = re.compile(r"\b(?:the|its|their) (?:\w+ )?(\w+) (?:is|are|was|were|feels|looks)\b", re.I)
_LISTS = re.compile(r"\band\b|[&,]", re.I)


class Topic(NamedTuple):
    """It stands for some of the tagger's `known` topics, or for its `stems`, or for both."""

    name: str
    known: list[str]
    stems: list[list[str]]  # of each word or phrase that names it
    centre: list[float] | None = None  # the meaning of the clauses that name it
    label: str | None = None  # shown in place of its name


@dataclass(frozen=True)
class Topics:
    """`prior` is the log share of each known topic in the catalogue.

    `words` is a naive Bayes model of the catalogue's own clauses: for each stem, its log chance in
    each topic and in none. The empty stem has the topics' log shares. It errs in other places
    than the tagger does, so a topic that both give is far surer.
    """

    topics: list[Topic]
    prior: list[float]
    words: dict[str, list[float]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [topic.label or topic.name for topic in self.topics]

    @property
    def overall(self) -> int:
        """A user's list may lack it."""
        return self.names.index(OVERALL) if OVERALL in self.names else NO_TOPIC

    def chances(self, states: np.ndarray) -> np.ndarray:
        """Of each known topic."""
        return softmax(topic_scores(states) + np.array(self.prior, np.float32), axis=1)

    def of(
        self, texts: Sequence[str], states: np.ndarray, clear: np.ndarray | bool = False
    ) -> np.ndarray:
        """Each clause's topic and its second, as in "great food and service", or `NO_TOPIC`."""
        scores = self.scores(texts, states)
        if self.words and len(texts):
            known = (sorted({"", *content(text)} & self.words.keys()) for text in texts)
            logits = [np.sum([self.words[stem] for stem in stems], axis=0) for stems in known]
            own = softmax(logits, axis=1)[:, :-1] * np.minimum(scores / PLAUSIBLE, 1)
            both = (1 - WORDS) * scores + WORDS * own
            scores = np.where(scores > 1, scores, both)
        scores = np.pad(scores, ((0, 0), (0, 2)))
        best = np.argsort(-scores, kind="stable")[:, :2]
        first, second = np.take_along_axis(scores, best, 1).T
        lists = np.array([bool(_LISTS.search(text)) for text in texts], bool)
        two = lists & (second >= ALSO) & (first <= 1) & (first + second >= BOTH)
        one = first >= np.where(clear, EITHER, SURE)
        return np.where(np.c_[one | two, two], best, NO_TOPIC)

    def scores(self, texts: Sequence[str], states: np.ndarray) -> np.ndarray:
        """By the tagger, and by the words that name a topic."""
        said, subjects = list(map(content, texts)), list(map(subjects_of, texts))
        chances, meant, known = self.chances(states), meanings(states), known_topics()
        scores = np.zeros((len(texts), len(self.topics)), np.float32)
        for score, topic in zip(scores.T, self.topics, strict=True):
            score += chances[:, [known.index(name) for name in topic.known]].sum(1)
            if topic.known and (name := content(topic.name)):  # as "comfortable" names comfort
                spoken = np.array([name <= words for words in said], bool) & (
                    score >= PLAUSIBLE / 2
                )
                score += spoken * (1 - np.minimum(score, 1)) / 2
            near = np.interp(meant @ topic.centre, NEAR, (0, NAMED)) if topic.centre else 0
            for stems in map(set, topic.stems):
                named = np.array([stems <= words for words in said], bool)
                subject = named & np.array([bool(stems & words.keys()) for words in subjects], bool)
                score[:] = np.where(subject, SUBJECT, np.maximum(score, near + NAMED * named))
        return scores


def subjects_of(text: str) -> dict[str, str]:
    """Each X of "the X is", by its stem."""
    return {stem: word for word in _SUBJECT.findall(text.lower()) for stem in content(word)}
