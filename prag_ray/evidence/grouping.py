"""From a shard's clauses to its tables: mentions, points, and each topic's reviewers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from prag_ray.encode.embeddings import Embeddings, vector_column, vectors_of
from prag_ray.evidence.citation import Citation
from prag_ray.evidence.claims import NEIGHBOURS, Claims, Entails, Mention, nearness
from prag_ray.evidence.config import PointsConfig
from prag_ray.evidence.judgements import Judgements
from prag_ray.evidence.languages import main_language
from prag_ray.evidence.mentions.finder import UNCLEAR, Finder
from prag_ray.evidence.mentions.tagger import meanings
from prag_ray.evidence.mentions.verdicts import Clauses
from prag_ray.evidence.points import SUPPORTERS
from prag_ray.evidence.tables import JUDGEMENTS, LEFT_OUT, MENTIONS, POINTS, TALLIES, Tables
from prag_ray.evidence.topics.model import NO_TOPIC

PASTED = 150  # characters from which equal reviews are copies: people may share a sentence
REACH_PASSAGES = 8192  # of an item, from which reach is estimated
HALF_LIFE = timedelta(days=730)  # of a point's freshness

Row = dict[str, Any]


class _Review(NamedTuple):
    time: datetime | None
    dropped: str | None


class Grouper:
    """`languages` are those that the reader can word. Reviews before `oldest` do not count."""

    def __init__(
        self,
        clauses: Clauses,
        embeddings: Embeddings,
        finder: Finder,
        entails: Entails,
        config: PointsConfig,
        languages: tuple[str, ...],
        oldest: datetime | None = None,
        keeps: Callable[[str, str], bool] = lambda item, quote: False,
    ) -> None:
        """`keeps` says which quotations must lead a point, as an editor has approved them."""
        self._keeps, self.judgements = keeps, Judgements(entails)
        self._clauses, self._embeddings, self._corpus = clauses, embeddings, clauses.corpus
        self._finder, self._config = finder, config
        self._claims = Claims(config, self.judgements.chances)
        self._languages, self._oldest = languages, oldest

    def tables(self, shard: int, items: np.ndarray | None = None) -> Tables:
        """Of all the shard's items, or of those among `items`.

        A very large item's leads come from its sample. Its other reviews are read by the piece.
        """
        corpus, rows = self._corpus, self._corpus.rows(shard)
        rows = rows[corpus.evidence[rows] & (items is None or np.isin(corpus.item[rows], items))]
        sample, reviews = np.intersect1d(rows, corpus.sample(shard)), self._reviews(rows)
        passages, tables = self._embeddings.of(sample), defaultdict[str, list[Row]](list)
        owners = corpus.item[passages["row"].to_numpy()]
        for item, clauses in groupby(self._judged(self._clauses.of(sample)), lambda c: c["item"]):
            rest = np.setdiff1d(rows[corpus.item[rows] == item], sample)
            made = self._item(list(clauses), rest, passages.slice(*_span(owners, item)), reviews)
            for name, found in made.items():
                key = corpus.items[item] if name == "mentions" else item
                tables[name] += [row | {"item": key} for row in found]
        vectors = np.array([point["vector"] for point in tables["points"]], np.float32)
        vectors = vectors.reshape(len(vectors), passages["vector"].type.byte_width // 2)
        return Tables(
            pa.Table.from_pylist(tables["mentions"], MENTIONS),
            pa.Table.from_pylist(tables["points"], POINTS).append_column(
                "vector", vector_column(vectors)
            ),
            pa.Table.from_pylist(tables["tallies"], TALLIES),
            pa.Table.from_pylist(tables["left_out"], LEFT_OUT),
            pa.Table.from_pylist(tables["judgements"], JUDGEMENTS),
        )

    def _item(
        self, sample: list[Row], rest: np.ndarray, passages: pa.Table, reviews: dict[int, _Review]
    ) -> dict[str, list[Row]]:
        left_out = Counter[tuple[str, bool]]()
        mentions = self._mentions(sample, reviews, left_out)
        specific = self._specific(mentions)
        leads = self._claims.leads(specific)
        contested = self._contested(leads, specific)
        for piece in self._clauses.by_piece(rest) if len(rest) else ():
            more = self._mentions(self._judged(piece), reviews, left_out)
            self._claims.support(self._specific(more), leads)
            for mention in more:
                mention.meaning = mention.meaning[:0].copy()  # to free its memory
            mentions += more
        made = self._rows(mentions, contested, passages, reviews)
        if aimless := sum(m.topics == (NO_TOPIC,) and not m.leads for m in mentions):
            left_out["no topic", False] = aimless
        made["left_out"] = [
            {"reason": reason, "counts": counts, "clauses": n}
            for (reason, counts), n in left_out.items()
        ]
        return made | {"judgements": self.judgements.used()}

    def _reviews(self, rows: np.ndarray) -> dict[int, _Review]:
        """A review that copies an earlier one does not count, under any author's name."""
        table, seen, found = self._corpus.take(rows), set(), {}
        columns = (table[name].to_pylist() for name in ("item", "text", "time"))
        for row, item, text, time in zip(rows.tolist(), *columns, strict=True):
            key, dropped = hash((item, *text.casefold().split())), None
            if time and self._oldest and time < self._oldest:
                dropped = "too old"
            elif len(text) >= PASTED:
                dropped = "copied review" if key in seen else None
                seen.add(key)
            found[row] = _Review(time, dropped)
        return found

    def _judged(self, clauses: pa.Table) -> Iterator[Row]:
        judged = self._finder.judged(clauses, self._corpus.rating)
        items = self._corpus.item[judged["row"].to_numpy()].tolist()
        rows = judged.drop_columns("vector").to_pylist()
        for row, item, meaning in zip(rows, items, meanings(vectors_of(judged)), strict=True):
            yield row | {"item": item, "meaning": meaning}

    def _mentions(
        self,
        clauses: Iterable[Row],
        reviews: dict[int, _Review],
        left_out: Counter[tuple[str, bool]],
    ) -> list[Mention]:
        found = []
        for c in _consistent(list(clauses)):
            if dropped := reviews[c["row"]].dropped or c["dropped"]:
                left_out[dropped, False] += 1
                continue
            if c["flaw"]:
                left_out[c["flaw"], True] += 1
            found.append(
                Mention(
                    c["row"],
                    int(self._corpus.user[c["row"]]),
                    c["passage"],
                    Citation(c["review_id"], c["start"], c["end"], c["quote"]),
                    (c["topic"],) if c["second"] == NO_TOPIC else (c["topic"], c["second"]),
                    c["positive"],
                    c["quality"] if self._config.filter else 1.0,
                    not c["flaw"],
                    c["language"],
                    c["meaning"],
                    self._keeps(self._corpus.items[c["item"]], c["quote"]),
                )
            )
        return found

    def _specific(self, mentions: list[Mention]) -> list[Mention]:
        overall = self._finder.topics.overall
        return [m for m in mentions if overall == NO_TOPIC or m.topics[0] != overall]

    def _rows(
        self,
        mentions: list[Mention],
        contested: dict[Mention, bool],
        passages: pa.Table,
        reviews: dict[int, _Review],
    ) -> dict[str, list[Row]]:
        names: list[str | None] = [*self._finder.topics.names, None]
        rows, makers = [], defaultdict[Mention, list[Mention]](list)
        tallies = defaultdict[tuple[int, bool], set[int]](set)
        for mention in mentions:
            made: list[tuple[int, str | None]] = [(m.topics[0], _id(m)) for m in mention.leads]
            others = set(mention.topics) - {topic for topic, _ in made}
            made += [(t, None) for t in sorted(others) if t != NO_TOPIC]
            side = {"polarity": "positive" if mention.positive else "negative"}
            for topic, point in made:
                rows.append(vars(mention.citation) | side | {"topic": names[topic], "point": point})
                tallies[topic, mention.positive].add(mention.author)
            for lead in mention.leads:
                makers[lead].append(mention)

        latest = max((t for m in mentions if (t := reviews[m.row].time)), default=datetime.min)
        vectors, reach = _placed(list(contested), passages)
        usual, points = main_language({m.row: m.language for m in mentions}.values()), []
        for place, lead in enumerate(contested):
            ages = {m: latest - (reviews[m.row].time or latest) for m in makers[lead]}
            order = sorted(ages, key=lambda m: (*_distance(m, lead), ages[m]))
            cited = {m.author: m for m in reversed(order)}  # each author's first
            authors = list(dict.fromkeys(m.author for m in order))
            first = [cited[author] for author in authors[: SUPPORTERS + 2]]
            rating = self._finder.sides.leaning(self._corpus.rating[[lead.row]])[0]
            points.append(
                {
                    "topic": names[lead.topics[0]],
                    "claim": lead.claim,
                    "positive": lead.positive,
                    "quality": lead.quality,
                    "reach": reach[place],
                    "fresh": 0.5 ** (min(ages.values()) / HALF_LIFE),
                    "ready": lead.ready,
                    "readable": lead.language in self._languages,
                    "language": lead.language,
                    "usual": lead.language == usual,
                    "contested": contested[lead],
                    "unlikely": bool(rating == (-1 if lead.positive else 1)),
                    "authors": authors,
                    "citations": [vars(m.citation) for m in first if m.citable],
                    "vector": vectors[place],
                }
            )
        counted = [
            {"topic": names[topic], "positive": positive, "authors": sorted(authors)}
            for (topic, positive), authors in sorted(tallies.items())
            if topic not in (NO_TOPIC, self._finder.topics.overall)
        ]
        return {"mentions": rows, "points": points, "tallies": counted}

    def _contested(self, leads: list[Mention], mentions: list[Mention]) -> dict[Mention, bool]:
        """Whether more reviewers near each lead are against it, whatever their topic."""
        if not leads:
            return {}
        others = mentions[: 4 * NEIGHBOURS]
        authors, sides = np.array([(m.author, m.positive) for m in others]).T
        return {
            lead: len(set(authors[near & (sides != lead.positive)]))
            > len({lead.author, *authors[near & (sides == lead.positive)]})
            for lead, near in zip(
                leads, nearness(leads, others) >= self._config.related, strict=True
            )
        }


def _consistent(clauses: list[Row]) -> Iterator[Row]:
    """The same words take the same side in all of an item's reviews, whatever their ratings."""
    votes = Counter[str]()
    for clause in clauses:
        if not clause["dropped"]:
            votes[clause["quote"].casefold()] += 1 if clause["positive"] else -1
    for clause in clauses:
        if clause["dropped"] in (None, UNCLEAR) and (net := votes[clause["quote"].casefold()]):
            clause |= {"dropped": None, "positive": net > 0}
        yield clause


def _distance(mention: Mention, lead: Mention) -> tuple[bool, ...]:
    unlike = mention.claim != lead.claim, mention.language != lead.language
    return mention is not lead, not mention.citable, *unlike


def _id(lead: Mention) -> str:
    return f"{lead.citation.review_id}:{lead.citation.start}"


def _span(owners: np.ndarray, item: int) -> tuple[int, int]:
    start, end = owners.searchsorted([item, item + 1])
    return start, end - start


def _placed(leads: Sequence[Mention], passages: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The vector of each lead's sentence, and its mean cosine to a review's nearest passage."""
    rows, vectors = passages["row"].to_numpy(), vectors_of(passages)
    places = {
        key: n
        for n, key in enumerate(zip(rows.tolist(), passages["start"].to_pylist(), strict=True))
    }
    own = vectors[[places[lead.row, lead.passage] for lead in leads]]
    reviews = np.split(vectors[:REACH_PASSAGES], np.flatnonzero(np.diff(rows[:REACH_PASSAGES])) + 1)
    return own, np.mean([(review @ own.T).max(0) for review in reviews], axis=0)
