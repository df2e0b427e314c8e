"""The stored wordings, which outlive the stages that add to them."""

from collections.abc import Callable
from functools import partial

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.runtime.run import Run
from prag_ray.runtime.shards import map_shards
from prag_ray.wording.memo import carry_memos
from prag_ray.workspace.folder import results_in


def clear_old_wordings(run: Run) -> None:
    current = run.snapshot.wordings
    for folder in results_in(current.parent):
        if folder != current:
            folder.remove()


def carry_wordings(run: Run, earlier: Location) -> None:
    """Through an update, as far as their reviews remain."""
    corpus, new = run.snapshot.corpus, run.snapshot.wordings
    if earlier.exists():
        new.remove()  # of an update that was killed
        worker = partial(_carrier, corpus, earlier, new)
        map_shards(run, "wordings", worker, range(corpus.shards), new / ".carrying", "cpu")
        (new / ".carrying").remove()


def _carrier(
    corpus: Corpus, old: Location, new: Location, device: Device, threads: int
) -> Callable[[int], None]:
    was = corpus.lineage.shards
    return lambda n: carry_memos(old, was[n], new, n, corpus.reviews(n)["review_id"])
