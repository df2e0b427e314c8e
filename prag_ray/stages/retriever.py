"""The stages that train the explainer's networks: `retriever`, `mirror` and `keywords`."""

from functools import partial

from prag_ray.retrieve.config import RetrieverConfig
from prag_ray.retrieve.keywords import KeywordLesson
from prag_ray.retrieve.retriever import RetrieverLesson
from prag_ray.runtime.run import Counts
from prag_ray.runtime.training import Build, Course, looped
from prag_ray.workspace.carrying import start_of
from prag_ray.workspace.snapshot import Snapshot


def _retriever(reads: Snapshot, stage: str = "retriever") -> Build:
    config = reads.settings.retriever.mirrored() if stage == "mirror" else reads.settings.retriever
    return looped(partial(_retrieving, reads, stage, config), config, reads.settings.seed)


def _retrieving(reads: Snapshot, stage: str, config: RetrieverConfig) -> RetrieverLesson:
    return RetrieverLesson(reads.corpus, reads.embeddings, config, start_of(reads, stage))


def _keywords(reads: Snapshot) -> Build:
    return looped(partial(_naming, reads), reads.settings.keywords, reads.settings.seed)


def _naming(reads: Snapshot) -> KeywordLesson:
    config, seed, start = reads.settings.keywords, reads.settings.seed, start_of(reads, "keywords")
    return KeywordLesson(reads.corpus, reads.embeddings, config, seed, start)


def _summary(counts: Counts) -> str:
    recall = f", recall@5 {counts['recall_at_5']:.3f}" if "recall_at_5" in counts else ""
    resumed = " from the last weights" * ("drift" in counts)
    return f"best after {counts['best_epoch']} of {counts['epochs']} epochs{resumed}{recall}"


RETRIEVER = Course("retriever", _retriever, _summary)
KEYWORDS = Course("keywords", _keywords, _summary)
#: The retriever tied to the other side, which agreement@5 compares with the main one.
MIRROR = Course("mirror", partial(_retriever, stage="mirror"), _summary)
