"""A model's stored summaries, or the command that adds them."""

from prag_ray.errors import UserError
from prag_ray.evidence.points import Pools
from prag_ray.explain.summaries import Summaries
from prag_ray.workspace.snapshot import Snapshot


def load_summaries(snapshot: Snapshot) -> Summaries:
    if "summaries" not in snapshot.stages:
        raise UserError(why_none(snapshot))
    pools = Pools(snapshot.folder("points"), snapshot.corpus)
    return Summaries(snapshot.folder("summaries"), snapshot.corpus, pools, snapshot.record)


def why_none(snapshot: Snapshot) -> str:
    if not snapshot.settings.explain.by_points:
        return "The paper's method has no summaries. `prag run DIR --config default` adds them."
    if "topics" not in snapshot.stages:
        return "This model is from before there were summaries. `prag run DIR` adds them."
    return "This model has no summaries yet. `prag summarize DIR` adds them."
