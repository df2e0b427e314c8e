"""`prag update --reviews`: a full export takes the place of the workspace's reviews."""

from dataclasses import replace

import numpy as np

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.read.columns import SEVERAL, named
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.lineage import Lineage
from prag_ray.errors import UserError
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.ingest.stage import ingest
from prag_ray.workspace.inputs import Given
from prag_ray.workspace.restocking import LOSS
from prag_ray.workspace.snapshot import Snapshot

#: Roles that no other file has.
_OWN = {
    "reviews": ("text", "rating", "review_id"),
    "events": ("session", "visitor", "order", "type"),
}


def with_last_flags(source: Source, record: Counts, kind: str = "reviews") -> Source:
    """Those that the last such file was read with still hold. `record` is its stage's."""
    last, given = record["sources"][kind], dict(source.columns)
    if source.shared and given:  # some are meant for the command's other files
        with source.open(lambda *_: None) as batches:
            header = batches.schema.names
        given = {
            role: names
            for role, names in given.items()
            if role in _OWN[kind] or not names or named(header, names.split(SEVERAL))
        }
    where = record["counts"].get("where", ())
    shared = last.get("shared", False)
    return replace(source, columns=last["columns"] | given, where=where, shared=shared)


def require_users(source: Source, counts: Counts, last: Counts) -> None:
    """`counts` are the file's, and `last` those of the workspace's reviews."""
    if counts["reviews"] and "user" in last["columns"] and "user" not in counts["columns"]:
        raise UserError(
            f"{source}: no column 'user', which the workspace's reviews have. "
            "Name it with --column user=NAME."
        )


def take_export(
    run: Run, source: Source, old: Snapshot, last: Counts, erased: np.ndarray, force: bool
) -> None:
    """Reads it as `prag run` would, so both give one split. `erased` are rows of `old`."""
    run.workspace.drop("ingest")  # with what earlier updates have added
    with run.confined("ingest"):
        ingest(run, Given(reviews=source))
    require_users(source, run.workspace.stages["ingest"]["counts"], last)
    before, now = old.corpus, run.snapshot.corpus
    if now.scale != before.scale:
        scales = (
            f"{s.low:g} to {s.high:g}" if s.rated else "none" for s in (now.scale, before.scale)
        )
        raise UserError(
            f"{source}: its ratings are {next(scales)}, and the model's {next(scales)}. "
            "Correct them, set data.scale in `prag run`, or train on this file with `prag run`."
        )
    lost = np.setdiff1d(Lineage(before, now).matches().gone, erased)
    if not force and len(lost) > LOSS * len(before.item):
        raise UserError(
            f"{source}: lacks {len(lost):,} of the {len(before.item):,} reviews, such as "
            f"'{next(before.values('review_id', lost))}'. Give the whole export, or add --force."
        )


def changes(old: Snapshot, now: Snapshot, erased: np.ndarray) -> Counts:
    """A review has changed if any of its cells has. An erased one does not count as removed."""
    matches = Lineage(old.corpus, now.corpus).matches()
    known = matches.rows != UNKNOWN
    differ = (
        old.embeddings.digests.wholes[matches.rows[known]] != now.embeddings.digests.wholes[known]
    )
    return {
        "added": int((~known).sum()),
        "changed": int(differ.sum()),
        "removed": len(np.setdiff1d(matches.gone, erased)),
    }
