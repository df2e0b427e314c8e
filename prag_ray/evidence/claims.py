"""Groups one item's mentions into points: a plain lead, and the mentions that entail it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from prag_ray.data.reviews.passages import readable
from prag_ray.evidence import screen
from prag_ray.evidence.citation import Citation
from prag_ray.evidence.config import PointsConfig
from prag_ray.evidence.mentions.clauses import claim
from prag_ray.evidence.points import READY_BONUS
from prag_ray.evidence.stems import content
from prag_ray.evidence.topics.model import NO_TOPIC

FLOOR = 0.1  # the cosine between the meanings of unrelated clauses
#: A lead's promise for a mention is their nearness, with a bonus for having one topic, less a cost
#: for each of its words that the mention lacks. Below `PROMISING`, hardly any is entailed.
PROMISING, SAME_TOPIC, UNSAID = 0.3, 0.1, 0.08
ASKED = 2  # leads that a mention is held against, in a round
BUDGET, PER = 150, 8  # pairs for the NLI model: so many, and one more for each `PER` mentions
ROUNDS = (1, 0.25)  # of the budget. The second finds leads among the mentions without a point
PLAIN, MAX_WORDS = 6, 55  # words. A long lead is seldom entailed
ALONE = 0.5  # the least quality of a lead that has no topic
FEW = 5  # points on a side, from which such a lead is not needed
NEIGHBOURS = 2000  # mentions, at most, by which a lead's centrality is judged

#: The chance that each premise entails its claim.
Entails = Callable[[Sequence[str], Sequence[str]], Sequence[float]]


@dataclass(eq=False)
class Mention:
    row: int
    author: int
    passage: int  # where its sentence starts
    citation: Citation
    topics: tuple[int, ...]
    positive: bool
    quality: float
    citable: bool
    english: bool
    meaning: np.ndarray
    claim: str = field(init=False)
    stems: set[str] = field(init=False)
    leads: list["Mention"] = field(default_factory=list)  # of the points that it makes

    def __post_init__(self) -> None:
        quote = self.citation.quote
        self.claim = claim(quote) if self.english else readable(quote)
        self.stems = content(self.claim)

    @property
    def ready(self) -> bool:
        return screen.is_printable(self.claim)


def nearness(some: Sequence[Mention], others: Sequence[Mention]) -> np.ndarray:
    """Cosines, with unrelated clauses rescaled to 0."""
    first, second = (np.array([mention.meaning for mention in part]) for part in (some, others))
    return (first @ second.T - FLOOR) / (1 - FLOOR)


class Claims:
    def __init__(self, config: PointsConfig, entails: Entails) -> None:
        self._config, self._entails = config, entails

    def leads(self, mentions: Sequence[Mention]) -> list[Mention]:
        """Chooses the leads, and gives each mention those that it supports."""
        leads: list[Mention] = []
        for share in ROUNDS:
            groups = defaultdict(list)
            for mention in mentions:
                if not mention.leads:
                    groups[mention.topics[0], mention.positive].append(mention)
            ranked = sorted(
                (pair for group in groups.values() for pair in self._plainest(group)),
                key=lambda pair: (NO_TOPIC in pair[1].topics, -pair[0]),
            )
            made, new = Counter(lead.positive for lead in leads), []
            for _, lead in ranked:
                spare = lead.english and NO_TOPIC in lead.topics and made[lead.positive] >= FEW
                if made[lead.positive] < self._config.per_item and not spare:
                    made[lead.positive] += 1
                    lead.leads.append(lead)
                    new.append(lead)
            self.support(mentions, new, share)
            leads += new
        return leads

    def support(
        self, mentions: Sequence[Mention], leads: Sequence[Mention], share: float = 1
    ) -> None:
        """The most promising pairs go to the NLI model, up to that `share` of the budget."""
        if not (mentions and leads):
            return
        config, asked = self._config, []
        sides, authors, topics = np.array([(m.positive, m.author, m.topics[0]) for m in leads]).T
        for mention, near in zip(mentions, nearness(mentions, leads), strict=True):
            promise = near + SAME_TOPIC * (topics == mention.topics[0])
            places = np.flatnonzero(
                (sides == mention.positive) & (authors != mention.author) & (promise >= PROMISING)
            )
            promise = promise[places] - UNSAID * np.array(
                [len(leads[place].stems - mention.stems) for place in places.tolist()]
            )
            best = np.argsort(-promise, kind="stable")[:ASKED]
            for place in best[promise[best] >= PROMISING]:
                lead = leads[int(places[place])]
                if lead.claim.casefold() == mention.claim.casefold():
                    mention.leads.append(lead)
                elif lead.english:
                    asked.append((promise[place], mention, lead))
                elif 2 * len(lead.stems & mention.stems) > len(lead.stems):
                    mention.leads.append(lead)  # the NLI model knows English only
        asked.sort(key=lambda entry: -entry[0])
        pairs = list(dict.fromkeys((mention.claim, lead.claim) for _, mention, lead in asked))
        pairs = pairs[: round(share * (BUDGET + len(mentions) / PER))]
        chances = dict(
            zip(pairs, self._entails(*zip(*pairs, strict=True)) if pairs else (), strict=True)
        )
        for _, mention, lead in asked:
            if chances.get((mention.claim, lead.claim), -1) >= config.entailment:
                mention.leads.append(lead)

    def _plainest(self, group: list[Mention]) -> list[tuple[float, Mention]]:
        """Short, clear mentions that many others are near, and no two that say the same."""
        config = self._config
        able = [
            mention
            for mention in group
            if mention.citable
            and mention.quality >= max(config.min_quality, ALONE * (NO_TOPIC in mention.topics))
            and len(mention.claim.split()) <= MAX_WORDS
            and not screen.speaks_for_everyone(mention.claim)
        ]
        if not able:
            return []
        echoes = (nearness(able, group[:NEIGHBOURS]) >= config.related).sum(1)
        scores = np.array(list(map(_plainness, able))) + 0.1 * np.log(np.maximum(echoes, 1))
        chosen: list[tuple[float, Mention]] = []
        for place in np.argsort(-scores, kind="stable"):
            if not chosen or nearness([able[place]], [m for _, m in chosen]).max() < config.same:
                chosen.append((scores[place], able[place]))
                if len(chosen) >= 2 + math.sqrt(len(group)):
                    break
        return chosen


def _plainness(mention: Mention) -> float:
    length = len(mention.claim.split())
    return mention.quality + 3 * READY_BONUS * mention.ready - 0.04 * max(0, length - PLAIN)
