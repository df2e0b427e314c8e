"""Which files in a workspace's folder are its own, and taking a folder that may hold a user's."""

import re
from collections.abc import Callable
from itertools import takewhile

from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.workspace.plan import VIEWS

#: What a run may write at the top of a workspace, beside the views.
OWN = ("stages", "decisions", "ray.log", "mlflow.db", "mlflow", "manifest.json", ".leases", ".lock")

_FINGERPRINT = re.compile(r"[0-9a-f]{16}")


def results_in(folder: Location) -> list[Location]:
    """The entries that are named as a run names its results. Any other is not ours."""
    return [entry for entry in folder.children() if _FINGERPRINT.fullmatch(entry.name)]


def require_lasting(place: Location) -> None:
    if place.is_local and "/runtime_resources/working_dir_files/" in place.path:
        raise UserError(
            f"{place.name}: a job's own folder is deleted when the job ends. "
            "Give an object store's URI, or an absolute path on a shared disk."
        )


def take_folder(root: Location) -> Callable[[], None]:
    """For a new workspace. Returns what puts the folder back as it is now."""
    if taken := [name for name in (*VIEWS, "stages") if (root / name).exists()]:
        raise UserError(
            f"{root}: not a workspace, and a run would replace its '{taken[0]}'. "
            "Name a new or empty folder."
        )
    files = [root / name for name in OWN if not (root / name).exists()]
    folders = list(takewhile(lambda folder: not folder.exists(), root.ancestry()))

    def restore() -> None:
        for file in files:
            file.remove()
        for folder in folders:
            folder.remove_if_empty()

    return restore
