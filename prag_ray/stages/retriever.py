"""The stages that train the explainer's networks: `retriever`, `mirror` and `keywords`."""

from functools import partial

from prag_ray.retrieve.keywords import KeywordLesson
from prag_ray.retrieve.retriever import RetrieverLesson
from prag_ray.runtime.run import Counts
from prag_ray.runtime.training import Build, Course, looped
from prag_ray.workspace.snapshot import Snapshot


def _retriever(reads: Snapshot, mirror: bool = False) -> Build:
    config = reads.settings.retriever.mirrored() if mirror else reads.settings.retriever
    lesson = partial(RetrieverLesson, reads.corpus, reads.embeddings, config)
    return looped(lesson, config, reads.settings.seed)


def _keywords(reads: Snapshot) -> Build:
    config, seed = reads.settings.keywords, reads.settings.seed
    return looped(
        partial(KeywordLesson, reads.corpus, reads.embeddings, config, seed), config, seed
    )


def _summary(counts: Counts) -> str:
    recall = f", recall@5 {counts['recall_at_5']:.3f}" if "recall_at_5" in counts else ""
    return f"best after {counts['best_epoch']} of {counts['epochs']} epochs{recall}"


RETRIEVER = Course("retriever", _retriever, _summary)
KEYWORDS = Course("keywords", _keywords, _summary)
#: The retriever tied to the other side, which agreement@5 compares with the main one.
MIRROR = Course("mirror", partial(_retriever, mirror=True), _summary)
