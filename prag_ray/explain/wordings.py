"""Judges, words and checks each point once. Models load only for a point that is new."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path

from prag_ray.data.location import Location
from prag_ray.data.passages import readable
from prag_ray.encode.config import Device
from prag_ray.explain.check import Check
from prag_ray.explain.config import CheckConfig, ReaderConfig
from prag_ray.explain.explanation import Citation
from prag_ray.explain.memo import Memo, Question
from prag_ray.explain.names import Names
from prag_ray.explain.points import Point
from prag_ray.explain.reader import Reader, prompt


class Wordings:
    def __init__(
        self,
        folder: Location,
        reader: ReaderConfig,
        check: CheckConfig,
        adapter: Path | None,
        device: Device = "cpu",
        threads: int = 1,
    ) -> None:
        self._reader_config, self._check_config, self._adapter = reader, check, adapter
        self._device, self._threads = device, threads
        self._doubts, self._texts, self._named = (
            Memo(folder / n) for n in ("doubts", "texts", "names")
        )

    def doubts(self, points: Sequence[Point]) -> list[float]:
        """The chance that the reader would decline each point. Only a tuned one has learned to."""
        if not self._adapter:
            return [0.0] * len(points)
        asked = self._questions(points)
        return self._doubts.answers(
            asked, lambda new: self._reader.doubt([asked[i].text for i in new])
        )

    def texts(self, points: Sequence[Point]) -> list[str | None]:
        """Each point's wording, or None where it failed the check."""
        asked = self._questions(points)

        def word(new: list[int]) -> list[str | None]:
            answers = dict(zip(new, self._reader.answer([asked[i].text for i in new]), strict=True))
            texts = {i: answer.text for i, answer in answers.items() if answer.text}
            if self._check_config.enabled:
                # A tuned reader that hesitates is usually garbling. An untuned one always does.
                limit = self._check_config.max_surprise if self._adapter else math.inf
                sure = [i for i in texts if answers[i].surprise <= limit]
                premises = [" ".join(points[i].evidence) for i in sure]
                passed = self._check.passes(premises, [texts[i] for i in sure])
                texts = {i: texts[i] for i in compress(sure, passed)}
            return [texts.get(i) for i in new]

        return self._texts.answers(asked, word)

    def named(self, cited: Sequence[tuple[int, Citation]]) -> list[bool]:
        """Whether each citation, given with its shard, names a person."""
        asked = [Question(shard, c.quote, c.review_id) for shard, c in cited]
        return self._named.answers(
            asked, lambda new: self._names.found([readable(asked[i].text) for i in new])
        )

    def save(self) -> int:
        """Stores what is new, and returns the number of points newly worded."""
        self._doubts.save()
        self._named.save()
        return self._texts.save()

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
        return Reader(self._reader_config, self._adapter, self._device, self._threads)

    @cached_property
    def _check(self) -> Check:
        return Check(self._check_config, self._device)

    @cached_property
    def _names(self) -> Names:
        return Names(self._check_config, self._device)
