"""`prag ingest --dry-run`: a whole ingest, into a folder that is thrown away."""

import tempfile
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from prag_ray.runtime.crews import DRY
from prag_ray.runtime.run import Run
from prag_ray.stages.ingest.events import Peek
from prag_ray.stages.ingest.stage import ingest
from prag_ray.workspace.inputs import Given, Inputs
from prag_ray.workspace.workspace import Workspace


def dry_run(
    real: Workspace, given: Given, config: str | None, changes: Mapping[str, Any], peek: Peek
) -> None:
    """With the workspace's settings and erasures. Without files, those that it last read."""
    settings = real.settings(config, changes)
    if not any(given):
        last: dict[str, Any] = {}
        for record in (real.stages.get(stage, {}) for stage in ("ingest", "events", "titles")):
            roles = dict.fromkeys(record.get("sources", ()))
            last |= {role: Inputs(record, **roles)[role] for role in roles}
        given = Given(**last)
    with tempfile.TemporaryDirectory() as scratch, (workspace := Workspace(scratch)).writing():
        workspace.manifest[DRY] = True
        if "erased" in real.stages:
            workspace.stages["erased"] = deepcopy(real.stages["erased"])
            workspace.manifest["repairs"] = dict(real.manifest.get("repairs", {}))
            real.folder("erased").copy_to(workspace.folder("erased"))
        with Run(workspace, None, {}).trying(settings) as run:
            ingest(run, given, peek)
