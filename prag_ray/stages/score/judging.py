"""What the stages `score` and `compare` share, so that both score a text in the same way."""

from collections.abc import Callable
from functools import partial

import numpy as np

from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.encode.pretrained import identity
from prag_ray.metrics.judge import Judge, Judging
from prag_ray.metrics.mauve import is_installed, mauve_scores
from prag_ray.metrics.scorer import Record, ShardText, score_texts
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.wording.memo import Memo, Question
from prag_ray.workspace.snapshot import Snapshot


class RememberingJudge(Judge):
    """Stores its verdicts among the wordings, each under a test review that called for it."""

    def __init__(self, judging: Judging, device: Device, threads: int, folder: Location) -> None:
        super().__init__(judging, device, threads)
        self._memo, self._model = Memo(folder / "judged"), identity(judging.config.judge_model)

    def scored(self, text: ShardText, records: list[Record]) -> list[Record]:
        corpus, rows = text.corpus, np.array([record["row"] for record in records], int)
        said = (record["text"] for record in records)
        owners = dict(zip(said, corpus.values("review_id", rows), strict=True))

        def entails(premises: list[str], claims: list[str]) -> list[bool]:
            [shard] = corpus.shards_of(rows[:1]) or [0]
            asked = [
                Question(shard, f"{self._model}\0{premise}\0{claim}", owners[claim])
                for premise, claim in zip(premises, claims, strict=True)
            ]
            return self._memo.answers(
                asked,
                lambda new: self._entails([premises[n] for n in new], [claims[n] for n in new]),
            )

        score_texts(text, records, self._encoder.encode, entails)
        self._memo.save()
        return records


def judging(reads: Snapshot, pairs: int) -> Judging:
    settings = reads.settings
    return Judging(
        reads.embeddings,
        reads.corpus.test_sample(pairs, settings.seed),
        settings.encoder,
        settings.evaluate,
        settings.check.batch_tokens,
        settings.seed,
    )


def mauve(run: Run, texts: dict[str, list[str]], references: list[str], out: Location) -> Counts:
    """By system, and empty where it is not installed."""
    if not is_installed():
        return {}
    worker = partial(_worker, texts, references, run.settings.evaluate.mauve_model)
    return map_shards(run, "mauve", worker, [0], out / "mauve", run.settings.compute.device)[0]


def _worker(
    systems: dict[str, list[str]], references: list[str], model: str, device: Device, threads: int
) -> Callable[[int], Counts]:
    return lambda _: mauve_scores(systems, references, model, device)
