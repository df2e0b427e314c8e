"""Validation recall@5 of the two keyword heads: python benchmarks/keyword_heads.py DIR"""

import sys
import time

import torch

from prag_ray.learn.loop import Loop
from prag_ray.retrieve.keywords import KeywordLesson
from prag_ray.workspace.settings import resolve
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace


def main(folder: str) -> None:
    snapshot = Snapshot.complete(Workspace(folder))
    for preset in ("default", "paper"):
        config, started = resolve({}, preset, {}).keywords, time.perf_counter()
        torch.manual_seed(0)
        lesson = KeywordLesson(snapshot.corpus, snapshot.embeddings, config, seed=0)
        epochs = len(list(Loop(lesson, config, seed=0).epochs()))
        seconds = time.perf_counter() - started
        print(
            f"{config.head:<7} recall@5 {lesson.recall():.3f}, {epochs} epochs, {seconds:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1])
