"""Finds a catalogue's topics in a sample of its clauses, or fits a user's list to them.

The tagger knows over a hundred general topics, such as price. Those that the sample speaks of are
kept. A thing that reviewers often judge and that none of them covers becomes a topic of its own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import softmax

from prag_ray.encode.encoder import unit
from prag_ray.evidence.config import TopicsConfig
from prag_ray.evidence.examples import bundled_clauses
from prag_ray.evidence.lexicon import lexicons
from prag_ray.evidence.mentions.tagger import Taggers, known_topics, meanings, topic_scores
from prag_ray.evidence.stems import content, stem
from prag_ray.evidence.topics.model import OVERALL, Topic, Topics, subjects_of

STRAY = 5.0  # taken from the logit of another domain's topic
SETTLED = 100  # clauses from which a catalogue's domain is known
RAREST = 0.003  # share of the clauses that a topic must have
OWN_LEAST = 4  # clauses that have a word as their subject, before it can be a topic
COVERED = 0.5  # share of a word's clauses at which a known topic covers it
SAME_NAME = 0.85  # the tagger's chance at which a user's name means a known topic

_PROBES = ["The {} is great", "The {} is poor"]
_DETERMINED = re.compile(r"\b(the|this|these) (\w+)", re.I)
_NO_THING = content(
    "thing stuff rest part bit lot other ones first second last latter whole best only way time "
    "problem issue downside reason result point fact product item unit quality experience overall "
    "place review highlight difference idea concept movie film picture game book album "
    "app hotel restaurant design"
)


def find_topics(
    config: TopicsConfig,
    texts: Sequence[str],
    states: np.ndarray,
    probe: Callable[[str], np.ndarray],
) -> Topics:
    """`probe` gives the states of verdicts on a word."""
    prior = _prior(topic_scores(states))
    if config.names:
        given = [_given(entry, texts, states, probe) for entry in config.names]
        return _with_words(Topics(given, prior), texts, states)
    known = [Topic(name, [name], []) for name in known_topics()]
    found = known + _own(texts, states, Topics(known, prior).chances(states))
    counts = Counter(Topics(found, prior).of(texts, states)[:, 0].tolist())
    common = [n for n in range(len(found)) if counts[n] >= max(1, RAREST * len(texts))]
    common.sort(key=lambda n: -counts[n])
    most = min(config.most, 20 + len(texts) // 500)
    kept = [*(found[n] for n in common[:most]), Topic(OVERALL, [], [])]
    return _with_words(Topics(kept, prior), texts, states)


def probes(taggers: Taggers, language: str, word: str) -> np.ndarray:
    """The states of praise and of a complaint about the word."""
    forms = lexicons()[language].probes if language in lexicons() else _PROBES
    return taggers.of(language).encode([form.format(word) for form in forms])


def _with_words(topics: Topics, texts: Sequence[str], states: np.ndarray) -> Topics:
    """Learns from the clauses that are clearly of one topic, or clearly of none."""
    if len(texts) < SETTLED:
        return topics
    scores = topics.scores(texts, states)
    best, none = scores.max(1), len(topics.topics)
    counts = defaultdict[str, np.ndarray](lambda: np.zeros(none + 1))
    for place in np.flatnonzero((best >= 0.8) | (best < 0.2)).tolist():
        for word in ("", *content(texts[place])):
            counts[word][scores[place].argmax() if best[place] >= 0.8 else none] += 1
    shares = counts.pop("", np.zeros(none + 1)) + 0.1
    seen = {word: found + 0.1 for word, found in sorted(counts.items()) if found.sum() >= 3}
    totals = np.sum([*seen.values()], axis=0)
    logs = {"": np.log(shares)} | {word: np.log(found / totals) for word, found in seen.items()}
    return replace(topics, words={word: found.round(2).tolist() for word, found in logs.items()})


def _prior(scores: np.ndarray) -> list[float]:
    """The shares that explain the clauses best, by expectation maximisation, a little flattened.

    A topic of another domain, as "multiplayer" for a restaurant's servers, needs many clauses.
    """
    prior = np.zeros(scores.shape[1])
    for _ in range(6):
        counts = softmax(scores + prior, axis=1).sum(0) + 0.2
        stray = ~_native(counts) & (counts < 0.04 * len(scores))
        prior = 0.7 * np.log(counts / counts.sum()) - STRAY * stray * (len(scores) >= SETTLED)
    return prior.tolist()


def _native(counts: np.ndarray) -> np.ndarray:
    """Whether each known topic belongs to a domain that the catalogue is largely of."""
    table = _domains()
    weights = np.full(len(table), 1 / len(table))
    for _ in range(20):
        shares = weights[:, None] * table
        weights = (shares / shares.sum(0)) @ counts / counts.sum()
    return weights @ (table > 0) >= 0.08


@cache
def _domains() -> np.ndarray:
    """The share of each known topic in each file of bundled clauses."""
    counts = defaultdict[str, Counter[str]](Counter)
    for clause in bundled_clauses():
        counts[clause.domain].update(clause.topics)
    return np.array([[c[name] / c.total() for name in known_topics()] for c in counts.values()])


def _own(texts: Sequence[str], states: np.ndarray, chances: np.ndarray) -> list[Topic]:
    """Parts of an item follow "the". The item itself often follows "this", and is no topic."""
    about, names = defaultdict(list), Counter[str]()
    determined, spelled = Counter[tuple[str, bool]](), defaultdict[str, Counter[str]](Counter)
    for place, text in enumerate(texts):
        for subject, word in subjects_of(text).items():
            if word not in text:  # it has a capital, so it is a name
                names[subject] += 1
            about[subject].append(place)
            spelled[subject][word] += 1
        for determiner, word in _DETERMINED.findall(text.lower()):
            determined[stem(word), determiner == "the"] += 1
    taken = _NO_THING | {word for name in known_topics() for word in content(name)}
    return [
        Topic(spelled[word].most_common(1)[0][0], [], [[word]], _centre(states[places]))
        for word, places in sorted(about.items())
        if len({texts[place] for place in places}) >= OWN_LEAST
        and len(places) >= RAREST / 3 * len(texts)
        and word not in taken
        and 4 * names[word] < len(places)
        and 6 * determined[word, False] < determined[word, True]
        and chances[places].mean(0).max() < COVERED
    ]


def _given(
    entry: str, texts: Sequence[str], states: np.ndarray, probe: Callable[[str], np.ndarray]
) -> Topic:
    """An entry is a name, perhaps with a colon and other words for it, between slashes."""
    name, _, others = (part.strip() for part in entry.partition(":"))
    if name == OVERALL:
        return Topic(name, [], [])
    words = [word for word in (name, *re.split(r"\s*[/,]\s*", others)) if content(word)]
    known = {k for k in known_topics() for word in words if content(k) == content(word)}
    probed = list(map(probe, words or [name]))
    for verdicts in probed:
        chances = softmax(topic_scores(verdicts), axis=1).mean(0)
        known |= {known_topics()[chances.argmax()]} if chances.max() >= SAME_NAME else set()
    naming = [any(content(word) <= content(text) for word in words) for text in texts]
    centre = _centre(np.concatenate([*probed, states[np.array(naming, bool)]]))
    return Topic(name, sorted(known), [sorted(content(word)) for word in words], centre)


def _centre(states: np.ndarray) -> list[float]:
    return unit(meanings(states).mean(0)).round(4).tolist()
