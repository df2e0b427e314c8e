"""The copies of stages' tables that users see at the top of a workspace."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from prag_ray.data.location import Location


@contextmanager
def refreshing(root: Location, wanted: Mapping[str, Location | None]) -> Iterator[None]:
    """After the commit that is made inside, each name shows what `wanted` has for it.

    On a disk the copies are made first, so that one which is full stops the commit.
    `views.json` is written last, so a copy that was cut short is made again.
    """
    note, drafts = root / "stages" / "views.json", root / "stages" / ".views"
    shown = note.read_json() if note.exists() else {}
    now = {name: source and source.parent.name for name, source in wanted.items()}
    due = [n for n in wanted if shown.get(n) != now[n] or (root / n).exists() != bool(now[n])]
    drafts.remove()
    try:
        for name in due:
            if root.is_local and (source := wanted[name]):
                source.copy_to(drafts / name)
        yield
        if due:
            note.write_json(shown | dict.fromkeys(due, ""))
            for name in due:
                (root / name).remove()
                if (drafts / name).exists():
                    root.fs.move((drafts / name).path, (root / name).path)
                elif source := wanted[name]:
                    source.copy_to(root / name)
            note.write_json(now)
    finally:
        drafts.remove()
