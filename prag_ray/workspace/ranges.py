"""The catalogues of `prag update --items`. Each is a new folder, so it waits for no run."""

import re
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from prag_ray.data.items.catalogue import Catalogue
from prag_ray.data.storage.location import Location

KEPT = timedelta(hours=6)  # after it is replaced, as a job may have yet to load it

_OURS = re.compile(r"\d{8}T\d{12}-[0-9a-f]{8}")


def latest_range(roots: Iterable[Location]) -> Location | None:
    found = sorted((f for root in roots for f in _ranges(root)), key=lambda folder: folder.name)
    return next(filter(Catalogue.is_in, reversed(found)), None)


def add_range(root: Location, catalogue: Catalogue) -> None:
    now, before = (f"{datetime.now(UTC) - age:%Y%m%dT%H%M%S%f}" for age in (timedelta(), KEPT))
    catalogue.save(root / "stages" / "ranges" / f"{now}-{uuid.uuid4().hex[:8]}")
    for old in [folder for folder in _ranges(root) if folder.name < before][:-1]:
        old.remove()


def _ranges(root: Location) -> list[Location]:
    return [f for f in (root / "stages" / "ranges").children() if _OURS.fullmatch(f.name)]
