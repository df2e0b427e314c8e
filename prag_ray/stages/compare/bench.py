"""What all systems share: the sample of test pairs, the targets, and where results are kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from prag_ray.baselines.references import Targets
from prag_ray.data.splits import TEST
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location, part
from prag_ray.metrics import mauve
from prag_ray.retrieve.vocabulary import Vocabulary
from prag_ray.workspace.plan import SYSTEMS, recipe
from prag_ray.workspace.snapshot import Parts

ANSWERS = pa.schema({"row": pa.int64(), "text": pa.string(), "rating": pa.float64()})


@dataclass(frozen=True)
class System:
    """`key` names what its model depends on. `answer` is given the folders `home` and `result`."""

    name: str
    key: str
    answer: Callable[[Location, Location], object] | None = None  # controls answer when scored


@dataclass(frozen=True)
class Protocol:
    """Every test pair is rated, and a seeded sample of them is explained."""

    parts: Parts

    def __getstate__(self) -> dict[str, object]:
        return {"parts": self.parts}

    @cached_property
    def sample(self) -> np.ndarray:
        """Rows, in the order in which they are judged."""
        return self.parts.test_sample(self.parts.settings.compare.pairs)

    @cached_property
    def targets(self) -> Targets:
        vocabulary = Vocabulary.load(self.parts.folder("keywords"))
        return Targets(self.parts.catalogue, vocabulary, self.parts.settings.compare.max_words)

    @property
    def shards(self) -> list[int]:
        return self.parts.catalogue.shards_of(self.parts.catalogue.part == TEST)

    def rows(self, shard: int) -> tuple[np.ndarray, np.ndarray]:
        """The shard's test rows, and those of them that are in the sample."""
        rows = self.parts.catalogue.rows(shard)
        return rows[self.parts.catalogue.part[rows] == TEST], np.intersect1d(rows, self.sample)

    @property
    def folder(self) -> Location:
        return self.parts.root / "stages" / SYSTEMS

    def home(self, system: System) -> Location:
        return self.folder / system.name / system.key

    def result(self, system: System) -> Location:
        """Where its answers are."""
        sample = recipe(self.parts.settings, ("compare.pairs", "compare.max_words"))
        return self.home(system) / "results" / sample

    def scores(self, system: System) -> Location:
        stages = [self.parts.stages[stage] for stage in ("embed", "keywords")]
        key = digest(stages, recipe(self.parts.settings, ("evaluate",)), mauve.is_installed())
        return self.result(system) / "scores" / key

    @property
    def scoring(self) -> Location:
        """For scoring that is under way."""
        return self.folder / ".scoring"


def write_answers(
    out: Location,
    shard: int,
    rows: np.ndarray,
    texts: dict[int, str | None],
    ratings: Sequence[float] | np.ndarray,
) -> None:
    """`texts` are by row, and a missing rating is NaN."""
    columns = [rows, [texts.get(row) for row in rows.tolist()], ratings]
    (out / "answers" / part(shard)).write_table(pa.table(columns, ANSWERS))


def read_texts(result: Location, shard: int) -> dict[int, str]:
    table = (result / "answers" / part(shard)).read_table().to_pydict()
    return {row: text for row, text in zip(table["row"], table["text"], strict=True) if text}
