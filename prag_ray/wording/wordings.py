"""Judges, words and checks each point once. Models load only for a point that is new."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from prag_ray.data.reviews.passages import readable
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.encode.pretrained import contents, identity
from prag_ray.encode.warm import warm
from prag_ray.evidence.citation import Citation
from prag_ray.evidence.lexicon import has_rules, lexicons
from prag_ray.evidence.points import Point
from prag_ray.retrieve.vocabulary import words
from prag_ray.wording.check import Check
from prag_ray.wording.config import CheckConfig, ReaderConfig
from prag_ray.wording.grounding import is_grounded
from prag_ray.wording.memo import Heard, Memo, Question
from prag_ray.wording.names import Names
from prag_ray.wording.readers.choice import open_reader
from prag_ray.wording.readers.reader import Answer, Reader, doubt, prompt
from prag_ray.wording.remote import tasks
from prag_ray.wording.remote.server import Server
from prag_ray.wording.stars import Stars

KINDS = ("sides", "doubts", "names", "drafts", "roughness", "unevenness", "verdicts")


class Unworded(Exception):
    """Only a model could answer, and none was to be asked."""


class Wordings:
    def __init__(
        self,
        folder: Location,
        reader: ReaderConfig,
        check: CheckConfig,
        adapter: Path | None,
        device: Device = "cpu",
        threads: int = 1,
        server: Server | None = None,
    ) -> None:
        """A `server` words in place of the reader."""
        self.server = server
        self._reader_config, self._check_config, self._adapter = reader, check, adapter
        self._device, self._threads = device, threads
        self._memos = {kind: Memo(folder / kind) for kind in KINDS}
        self._asking, self._worded = True, set[Citation]()
        self.heard: list[Heard] | None = None

    def from_memory(self, heard: list[Heard] | None = None) -> "Wordings":
        """A view that raises `Unworded` where this would ask a model, and notes what it recalls."""
        view = copy(self)
        view._asking, view.heard = False, heard
        return view

    def learn(self, heard: Iterable[Heard], most: int) -> None:
        for kind, question, answer in heard:
            if self._memos[kind].known(question) is None:
                self._memos[kind].note(question, answer)
        self.trim(most)

    def warm_up(self) -> None:
        """Loads and runs each model."""
        if not self.server:
            self._reader.answer([prompt(self._reader_config, "positive", (), ["It works."])])
        self._names.found(["It works."])
        if self._check_config.enabled:
            self._check.passes(["It works well enough."], ["It works."])

    @property
    def max_hesitation(self) -> float | None:
        """None where it is not checked. An untuned reader always hesitates."""
        config = self._check_config
        return config.max_hesitation if config.enabled and self._adapter else None

    def can_word(self, point: Point) -> bool:
        return has_rules(point.language) if self.server else point.rewordable

    def doubts(self, points: Sequence[Point]) -> list[float]:
        """The chance that the reader would decline each point. Only a tuned one has learned to."""
        if not self._adapter:
            return [0.0] * len(points)
        asked = self._questions(points)
        return self._answers(
            "doubts", asked, lambda new: doubt(self._reader, [asked[i].text for i in new])
        )

    def sides(self, points: Sequence[Point]) -> list[float]:
        """Log odds that each point has its polarity, which are infinite with the check off."""
        if not self._check_config.enabled:
            return [math.inf] * len(points)
        asked = [Question(p.shard, p.evidence[0], p.citations[0].review_id) for p in points]

        def ask(new: list[int]) -> list[float]:
            found: dict[int, float] = {}
            for english in (True, False):
                if own := [i for i in new if english == (points[i].language == "en")]:
                    judge = self._check if english else self._stars
                    found.update(
                        zip(own, judge.leanings([asked[i].text for i in own]), strict=True)
                    )
            return [found[i] for i in new]

        found = self._answers("sides", asked, ask)
        return [
            odds if p.polarity == "positive" else -odds
            for p, odds in zip(points, found, strict=True)
        ]

    def known_doubt(self, point: Point) -> float | None:
        return self._memos["doubts"].known(self._questions([point])[0])

    def is_drafted(self, point: Point) -> bool:
        return self._memos["drafts"].known(self._questions([point])[0]) is not None

    def drafts(self, points: Sequence[Point]) -> list[Answer]:
        """The reader's wording of each point, unchecked."""
        asked = self._questions(points)

        def ask(new: list[int]) -> list[Answer]:
            self._note(points[i] for i in new)
            if self.server:
                return tasks.word(self.server, [points[i] for i in new])
            return self._reader.answer([asked[i].text for i in new])

        return [Answer(*answer) for answer in self._answers("drafts", asked, ask)]

    def roughness(
        self, points: Sequence[Point], texts: Sequence[str], begun: bool = False
    ) -> list[float]:
        """−log p that the reader, given each text as evidence, would leave it as it is.

        Once it has `begun` a text, its doubt has no part in that.
        """
        asked = self._questions(
            [
                replace(
                    p, evidence=(text,), keywords=tuple(k for k in p.keywords if k in words(text))
                )
                for p, text in zip(points, texts, strict=True)
            ]
        )

        def ask(new: list[int]) -> list[float]:
            self._note(points[i] for i in new)
            prompts, said = [asked[i].text for i in new], [texts[i] for i in new]
            return self._reader.surprise(prompts, said, given=int(begun))

        return self._answers("unevenness" if begun else "roughness", asked, ask)

    def passed(self, points: Sequence[Point], texts: Sequence[str]) -> list[bool]:
        """Whether each point's draft passes the check."""
        if not self._check_config.enabled:
            return [True] * len(points)
        premises = [" ".join(point.evidence) for point in points]

        def ask(new: list[int]) -> list[bool]:
            english = [i for i in new if points[i].language not in lexicons()]
            found = self._check.passes([premises[i] for i in english], [texts[i] for i in english])
            known = dict(zip(english, found, strict=True))
            return [
                known[i]
                if i in known
                else self._check.passes_in(points[i].language, premises[i], texts[i])
                for i in new
            ]

        stored = self._answers("verdicts", self._questions(points), ask)
        # A stored verdict may come from a release whose cheap checks saw less.
        return [
            ok and is_grounded(premise, text, point.language)
            for ok, point, premise, text in zip(stored, points, premises, texts, strict=True)
        ]

    def named(self, cited: Sequence[tuple[int, Citation]]) -> list[bool]:
        """Whether each citation, given with its shard, names a person who must be hidden."""
        if not self._check_config.hide_names:
            return [False] * len(cited)
        asked = [Question(shard, c.quote, c.review_id) for shard, c in cited]
        return self._answers(
            "names", asked, lambda new: self._names.found([readable(asked[i].text) for i in new])
        )

    def save(self) -> int:
        """Stores what is new, and returns the number of points newly worded."""
        for memo in self._memos.values():
            memo.save()
        worded, self._worded = self._worded, set()
        return len(worded)

    def trim(self, most: int) -> None:
        for memo in self._memos.values():
            memo.trim(most)
        self._worded.clear()

    def _note(self, points: Iterable[Point]) -> None:
        self._worded.update(point.citations[0] for point in points)

    def _answers(
        self, kind: str, asked: Sequence[Question], ask: Callable[[list[int]], Sequence[Any]]
    ) -> list[Any]:
        if self._asking:
            return self._memos[kind].answers(asked, ask)
        if None in (found := [self._memos[kind].known(question) for question in asked]):
            raise Unworded
        if self.heard is not None:
            self.heard += map(partial(Heard, kind), asked, found)
        return found

    def _questions(self, points: Sequence[Point]) -> list[Question]:
        config = self._reader_config
        return [
            Question(
                p.shard,
                prompt(config, p.polarity, p.keywords, p.evidence),
                p.citations[0].review_id,
            )
            for p in points
        ]

    @cached_property
    def _reader(self) -> Reader:
        config, place = self._reader_config, (self._device, self._threads)
        key = config, identity(config.model), contents(self._adapter), place
        return warm("reader", key, lambda: open_reader(config, self._adapter, *place))

    @cached_property
    def _check(self) -> Check:
        return Check(self._check_config, self._device)

    @cached_property
    def _stars(self) -> Stars:
        config, device = self._check_config, self._device
        key = identity(config.sides_model), config.batch_tokens, device
        return warm("stars", key, lambda: Stars(config, device))

    @cached_property
    def _names(self) -> Names:
        config, device = self._check_config, self._device
        key = identity(config.names_model), config.batch_tokens, device
        return warm("names", key, lambda: Names(config, device))
