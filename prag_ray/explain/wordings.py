"""Words and checks each point once, and stores the result with its item's shard."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import pyarrow as pa

from prag_ray.data.location import Location, digest
from prag_ray.encode.config import Device
from prag_ray.explain.check import Check
from prag_ray.explain.config import CheckConfig, ReaderConfig
from prag_ray.explain.points import Point
from prag_ray.explain.reader import Reader, prompt

_WORDINGS = pa.schema({"key": pa.string(), "review_id": pa.string(), "text": pa.string()})


class Wordings:
    """The reader and the check are loaded only when a point has no stored wording."""

    def __init__(
        self,
        folder: Location,
        reader: ReaderConfig,
        check: CheckConfig,
        device: Device = "cpu",
        threads: int = 1,
    ) -> None:
        self._folder, self._device, self._threads = folder, device, threads
        self._reader_config, self._check_config = reader, check
        self._known = lru_cache(maxsize=64)(self._load)
        self._unsaved: dict[int, list[dict[str, str | None]]] = {}

    def of(self, points: Sequence[Point]) -> list[str | None]:
        """Each point's wording, or None where it failed the check."""
        prompts = [prompt(self._reader_config, p.polarity, p.keywords, p.evidence) for p in points]
        known = {point.shard: self._known(point.shard) for point in points}
        new = {
            (point.shard, text): point
            for point, text in zip(points, prompts, strict=True)
            if digest(text) not in known[point.shard]
        }
        wordings = self._word([text for _, text in new], list(new.values())) if new else []
        for ((shard, text), point), wording in zip(new.items(), wordings, strict=True):
            known[shard][digest(text)] = wording
            row = {"key": digest(text), "review_id": point.citations[0].review_id, "text": wording}
            self._unsaved.setdefault(shard, []).append(row)
        return [known[p.shard][digest(text)] for p, text in zip(points, prompts, strict=True)]

    def save(self) -> int:
        """Stores the new wordings, and returns their number."""
        count = 0
        while self._unsaved:
            shard, rows = self._unsaved.popitem()
            file = self._folder / str(shard) / f"{digest(rows)}.parquet"
            file.write_table(pa.Table.from_pylist(rows, _WORDINGS))
            count += len(rows)
        return count

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._reader_config, self._device, self._threads)

    @cached_property
    def _check(self) -> Check:
        return Check(self._check_config, self._device)

    def _word(self, prompts: list[str], points: list[Point]) -> list[str | None]:
        answers = self._reader.answer(prompts)
        if not self._check_config.enabled:
            return [answer or None for answer in answers]
        passed = self._check.passes([" ".join(point.evidence) for point in points], answers)
        return [answer if good else None for answer, good in zip(answers, passed, strict=True)]

    def _load(self, shard: int) -> dict[str, str | None]:
        files = (self._folder / str(shard)).children()
        return {row["key"]: row["text"] for file in files for row in file.read_table().to_pylist()}
