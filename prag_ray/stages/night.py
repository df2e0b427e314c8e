"""`prag update`: the reviews, then the events, and then all that was built on either."""

from prag_ray.data.read.source import Source
from prag_ray.errors import UserError
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.evaluate import evaluate
from prag_ray.stages.explain import explain_test_pairs
from prag_ray.stages.report import report
from prag_ray.stages.update import update_reviews
from prag_ray.stages.update_events import update_events


def take_exports(
    run: Run,
    force: bool,
    reviews: Source | None = None,
    events: Source | None = None,
    add: Source | None = None,
    remove: Source | None = None,
) -> Counts:
    """Returns how each export differed."""
    counts = Counts()
    if reviews or add or remove:
        found = update_reviews(run, reviews, add, remove, force)
        counts |= {"reviews": found} if reviews else {}
    try:
        counts |= {"events": update_events(run, events, force)} if events else {}
    except UserError:
        _make_what_is_due(run)  # for the reviews, which have taken effect
        raise
    _make_what_is_due(run)
    return counts


def _make_what_is_due(run: Run) -> None:
    """The explanations, metrics and report, if the workspace had them before it was changed."""
    due = dict(run.workspace.manifest.get("due", {}))
    if "explain" in due:
        asked = due["explain"]
        explain_test_pairs(run, *([asked] if isinstance(asked, str) else asked[:2]))
    for name, stage in (("evaluate", evaluate), ("report", report)):
        if name in due:
            stage(run)
    run.workspace.manifest.get("due", {}).clear()  # also of what was up to date
