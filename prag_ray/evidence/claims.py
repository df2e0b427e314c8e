"""Groups one item's mentions into points: a plain lead, and the mentions that entail it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import logit

from prag_ray.evidence import screen
from prag_ray.evidence.citation import Citation
from prag_ray.evidence.config import PointsConfig
from prag_ray.evidence.lexicon import glossed
from prag_ray.evidence.mentions.clauses import claim
from prag_ray.evidence.points import READY_BONUS
from prag_ray.evidence.stems import content, gist
from prag_ray.evidence.topics.model import NO_TOPIC

FLOOR = 0.1  # the cosine between the meanings of unrelated clauses
#: The log odds that a mention makes a lead's point, before the NLI model is asked: from their
#: nearness, and the share of the lead's gist that the mention leaves unsaid.
NEAR, UNSAID, BASE = 3.0, 2.0, -0.9
PROMISING = -1.0  # below which the NLI model's word is not enough
HEED = 1.2  # the weight of those odds beside the model's
DISTANT = 0.3  # the nearness below which no point is made
SAID = 0.4  # the nearness from which saying all of a lead's gist is making its point
TRANSLATION = 0.8  # the same without the words, where the NLI model cannot be asked
BRIEF = 2  # words of gist. A mention with no more makes one point
SURE = 10.0  # the log odds where the words alone show it
ASKED = 2  # leads that a mention is held against, in a round
BUDGET, PER = 200, 8  # pairs for the NLI model: so many, and one more for each `PER` mentions
ROUNDS = (1, 0.25)  # of the budget. The second finds leads among the mentions without a point
SHORT, MAX_WORDS = 6, 55  # words. A long lead is seldom entailed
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
    language: str
    meaning: np.ndarray
    kept: bool = False  # it must lead a point
    claim: str = field(init=False)
    stems: set[str] = field(init=False)
    gist: set[str] = field(init=False)
    leads: list["Mention"] = field(default_factory=list)  # of the points that it makes

    def __post_init__(self) -> None:
        self.claim = claim(self.citation.quote, self.language)
        words = glossed(self.claim, self.language)
        self.stems, self.gist = content(words), gist(words)

    @cached_property
    def ready(self) -> bool:
        return screen.is_printable(self.claim, self.language)


def nearness(some: Sequence[Mention], others: Sequence[Mention]) -> np.ndarray:
    """Cosines, with unrelated clauses rescaled to 0."""
    first, second = (np.array([mention.meaning for mention in part]) for part in (some, others))
    return _rescaled(first @ second.T)


def _rescaled(cosines: np.ndarray) -> np.ndarray:
    return (cosines - FLOOR) / (1 - FLOOR)


class Claims:
    def __init__(self, config: PointsConfig, entails: Entails) -> None:
        self._config, self._entails = config, entails

    def leads(self, mentions: Sequence[Mention]) -> list[Mention]:
        """Chooses the leads, and gives each mention those that it supports."""
        kept = {(m.claim, m.positive): m for m in reversed(mentions) if m.kept and m.citable}
        for lead in (leads := list(reversed(kept.values()))):
            lead.leads.append(lead)
        self.support(mentions, leads, ROUNDS[-1])
        for share in ROUNDS:
            groups = defaultdict(list)
            for mention in mentions:
                if not mention.leads:
                    groups[mention.topics[0], mention.positive, mention.language].append(mention)
            ranked = sorted(
                (pair for group in groups.values() for pair in self._plainest(group)),
                key=lambda pair: (NO_TOPIC in pair[1].topics, -pair[0]),
            )
            made, new = Counter(lead.positive for lead in leads), []
            for _, lead in ranked:
                spare = NO_TOPIC in lead.topics and made[lead.positive] >= FEW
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
        asked, made = [], defaultdict[Mention, list[tuple[float, Mention]]](list)
        sides, authors = np.array([(lead.positive, lead.author) for lead in leads]).T
        nears = nearness(mentions, leads)
        promises = _promises(mentions, leads, nears)
        for mention, near, promise in zip(mentions, nears, promises, strict=True):
            able = (sides == mention.positive) & (authors != mention.author)
            open_ = []
            for place in np.flatnonzero(able & (near >= DISTANT) & (promise >= PROMISING)).tolist():
                lead, odds = leads[place], promise[place]
                if _repeats(mention, lead, near[place]):
                    made[mention].append((SURE + odds, lead))
                elif lead.language == mention.language == "en":
                    open_.append((odds, mention, lead))
            if not (_is_brief(mention) and (mention.leads or mention in made)):
                asked += sorted(open_, key=lambda entry: -entry[0])[:ASKED]
        asked.sort(key=lambda entry: -entry[0])
        pairs = list(dict.fromkeys((mention.claim, lead.claim) for _, mention, lead in asked))
        pairs = pairs[: round(share * (BUDGET + len(mentions) / PER))]
        chances = self._entails(*zip(*pairs, strict=True)) if pairs else ()
        entailed = dict(zip(pairs, logit(np.clip(chances, 1e-4, 0.99)), strict=True))
        for odds, mention, lead in asked:
            odds = HEED * odds + entailed.get((mention.claim, lead.claim), -math.inf)
            if odds >= logit(self._config.entailment):
                made[mention].append((odds, lead))
        for mention, found in made.items():
            found.sort(key=lambda entry: -entry[0])
            room = 1 - len(mention.leads) if _is_brief(mention) else None
            mention.leads += [lead for _, lead in found[:room]]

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
        meanings = np.array([mention.meaning for mention in able])
        taken, gists = np.zeros(len(able), bool), set[frozenset[str]]()
        for place in np.argsort(-scores, kind="stable"):
            lead = able[place]
            if not (taken[place] or lead.gist in gists):
                chosen.append((scores[place], lead))
                if len(chosen) >= 2 + 2 * math.sqrt(len(group)):
                    break
                taken |= _rescaled(meanings @ lead.meaning) >= config.same
                gists.add(frozenset(lead.gist))
        return chosen


def _promises(
    mentions: Sequence[Mention], leads: Sequence[Mention], near: np.ndarray
) -> np.ndarray:
    """For each mention and lead. One that repeats a lead is always `PROMISING`."""
    words = {word: n for n, word in enumerate(set[str]().union(*(lead.gist for lead in leads)))}

    def marked(sets: list[set[str]]) -> sparse.csr_array:
        columns = np.array([words[word] for own in sets for word in own], int)
        starts = np.cumsum([0, *map(len, sets)])
        return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(sets), len(words)))

    gists = marked([lead.gist for lead in leads])
    said = (marked([mention.stems & words.keys() for mention in mentions]) @ gists.T).toarray()
    sizes = gists.sum(1)
    return BASE + NEAR * near - (UNSAID * (sizes - said) / np.maximum(sizes, 1)).astype(near.dtype)


def _repeats(mention: Mention, lead: Mention, near: float) -> bool:
    """Whether the words alone show it. The NLI model knows English only."""
    if lead.claim.casefold() == mention.claim.casefold():
        return True
    if near >= SAID and lead.gist and lead.gist <= mention.stems:
        return True
    english = lead.language == mention.language == "en"
    return not english and near >= TRANSLATION and lead.topics[0] in mention.topics


def _is_brief(mention: Mention) -> bool:
    return len(mention.gist) <= BRIEF


def _plainness(mention: Mention) -> float:
    length = len(mention.claim.split())
    return mention.quality + 3 * READY_BONUS * mention.ready - 0.04 * max(0, length - SHORT)
