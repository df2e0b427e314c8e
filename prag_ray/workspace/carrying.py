"""Takes what was learned of earlier reviews over to today's."""

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.lineage import Lineage
from prag_ray.data.storage.location import Location
from prag_ray.learn.past import Past, Start
from prag_ray.retrieve.config import IDS
from prag_ray.retrieve.retriever import renumbered
from prag_ray.workspace.explainer import StoredMarginal
from prag_ray.workspace.snapshot import Snapshot


def start_of(reads: Snapshot, stage: str) -> Start:
    """At the earlier model of that stage, if it may go on."""
    erased = reads.stages.get("erased")
    if (earlier := reads.earlier_with(stage)) and earlier.corpus.scale == reads.corpus.scale:
        past = _followed(earlier, reads, stage)
        if past.may_go_on(erased, reads.corpus.part):
            return Start(past, earlier.folder(stage), reads.lineage)
    return Start(Past(erased))


def carry(old: Snapshot, now: Snapshot, stage: str, out: Location) -> None:
    """Writes a stage's model as it stands, for today's reviews."""
    copy_model(old.folder(stage), out)
    if stage == "marginal":
        return keep_sample(old, now, out)
    if stage in ("retriever", "mirror"):
        (out / IDS).write_arrays(renumbered(old.folder(stage), Lineage(old.corpus, now.corpus)))
    return _followed(old, now, stage).save(out)


def copy_model(folder: Location, out: Location) -> None:
    for file in filter(Location.is_file, folder.children()):
        file.copy_to(out / file.name)


def keep_sample(old: Snapshot, now: Snapshot, out: Location) -> None:
    """The marginal's: another sample would move every query, and so call for other wordings."""
    lineage = Lineage(old.corpus, now.corpus)
    codes = lineage.users if now.settings.retriever.tie == "user" else lineage.items
    sample = codes[StoredMarginal.of(old).sample]
    (out / "sample.json").write_json(sample[sample != UNKNOWN].tolist() or [0])


def _followed(old: Snapshot, now: Snapshot, stage: str) -> Past:
    return Past.load(old.folder(stage)).followed(old.embeddings, now.embeddings, now.settings.seed)
