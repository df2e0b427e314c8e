"""What all systems share: the sample of test pairs, the references, and where results are kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from prag_ray.baselines.references import References
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.splits import TEST
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.metrics import mauve
from prag_ray.retrieve.vocabulary import Vocabulary
from prag_ray.workspace.plan import SYSTEMS, recipe
from prag_ray.workspace.snapshot import Snapshot

ANSWERS = pa.schema({"row": pa.int64(), "text": pa.string(), "rating": pa.float64()})


@dataclass(frozen=True)
class System:
    """`key` names what its model depends on. `answer` is given the folders `home` and `result`."""

    name: str
    key: str
    answer: Callable[[Location, Location], object] | None = None  # controls answer when scored


class Exam(NamedTuple):
    """Every test pair is rated, and a seeded sample of them is explained."""

    corpus: Corpus
    sample: np.ndarray  # rows, in the order in which they are judged
    references: References

    @property
    def shards(self) -> list[int]:
        return self.corpus.shards_of(self.corpus.part == TEST)

    def rows(self, shard: int) -> tuple[np.ndarray, np.ndarray]:
        """The shard's test rows, and those of them that are in the sample."""
        rows = self.corpus.rows(shard)
        return rows[self.corpus.part[rows] == TEST], np.intersect1d(rows, self.sample)


@dataclass(frozen=True)
class Bench:
    """Stays on the driver, and sends workers its `exam`."""

    snapshot: Snapshot

    @cached_property
    def exam(self) -> Exam:
        corpus, settings = self.snapshot.corpus, self.snapshot.settings
        vocabulary = Vocabulary.load(self.snapshot.folder("keywords"))
        references = References(corpus, vocabulary, settings.compare.max_words)
        return Exam(corpus, corpus.test_sample(settings.compare.pairs, settings.seed), references)

    @property
    def folder(self) -> Location:
        return self.snapshot.root / "stages" / SYSTEMS

    def home(self, system: System) -> Location:
        return self.folder / system.name / system.key

    def result(self, system: System) -> Location:
        """Where its answers are."""
        sample = recipe(self.snapshot.settings, ("compare.pairs", "compare.max_words"))
        return self.home(system) / "results" / sample

    def scores(self, system: System) -> Location:
        stages = [self.snapshot.stages[stage] for stage in ("embed", "keywords")]
        key = digest(stages, recipe(self.snapshot.settings, ("evaluate",)), mauve.is_installed())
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
    (out / "answers" / shard_file(shard)).write_table(pa.table(columns, ANSWERS))


def read_texts(result: Location, shard: int) -> dict[int, str]:
    table = (result / "answers" / shard_file(shard)).read_table().to_pydict()
    return {row: text for row, text in zip(table["row"], table["text"], strict=True) if text}
