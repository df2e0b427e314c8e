"""Applies an editor's work to a workspace, without Ray and beside any run."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from prag_ray.data.read.source import Source
from prag_ray.errors import UserError
from prag_ray.evidence.points import Pools
from prag_ray.moderation.applying import decisions_of
from prag_ray.moderation.decision import Decision, approval_required, now
from prag_ray.moderation.record import Record
from prag_ray.moderation.rules import Banned
from prag_ray.moderation.sheet import read_banned, read_sheet
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace


def moderated_model(
    workspace: Workspace, config: str | None, changes: Mapping[str, Any]
) -> Snapshot:
    model = Snapshot.complete(workspace, config, changes)
    if not model.settings.explain.by_points:
        raise UserError(
            "The paper's method words each pair anew, so its sentences cannot be listed. "
            "`prag run DIR --config default` gives ones that can."
        )
    return model


def apply(
    workspace: Workspace,
    sheet: Source | None,
    ban: Source | None,
    config: str | None,
    changes: Mapping[str, Any],
) -> dict[str, int]:
    """All of it takes effect, or none. Returns what was recorded."""
    model = (moderated_model if sheet else Snapshot.complete)(workspace, config, changes)
    record, decisions, counts = Record(model.root), list[Decision](), Counter[str]()
    rules = record.rules()
    if ban:
        phrases = read_banned(ban)
        decisions.append(Decision(now(), "ban", text="\n".join(phrases)))
        rules.banned, counts["banned"] = Banned(phrases), len(phrases)
    if sheet:
        pools = Pools(model.folder("points"), model.corpus)
        found, tally = decisions_of(read_sheet(sheet), model.corpus, pools, rules)
        counts.update(tally)
        decisions += found
    if (wanted := model.settings.moderation.approved_only) not in (None, rules.approved_only):
        decisions.append(approval_required(wanted))
    record.add(decisions)
    return dict(counts)
