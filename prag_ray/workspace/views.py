"""The copies of stages' tables that users see at the top of a workspace.

`stages/views.json` has the fingerprint that each view shows, and under `files` the signatures of
each file that was copied. A file with another signature is the user's, and is never touched.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from prag_ray.data.storage.damage import is_whole
from prag_ray.data.storage.location import Location
from prag_ray.errors import Damaged, UserError

_FOOTER = 2**16  # bytes of a Parquet file, which hold every column's sizes and extremes

#: For each view, the entry of a stage's folder that it is a copy of.
Sources = Mapping[str, Location | None]


class Views:
    """`committed` are the sources by the stored manifest, and `later` those that need no commit."""

    def __init__(self, root: Location, committed: Sources, later: Sources) -> None:
        self._root, self._committed = root, committed
        self._file = root / "stages" / "views.json"
        self._note: dict[str, Any] = {}
        with suppress(FileNotFoundError, Damaged):
            self._note = self._file.read_json()
        if "files" in self._note:  # or else the views are known only as copies of the stages
            self._committed = {**committed, **later}

    def require_room(self, names: Iterable[str]) -> None:
        for name in names:
            for path in _files(self._root, name):
                if not self._is_ours(path):
                    raise UserError(
                        f"{self._root / path}: not as prag-ray wrote it, and the workspace needs "
                        f"'{name}' for its own. Move that file, and run the command again."
                    )

    @contextmanager
    def refreshing(self, wanted: Sources) -> Iterator[None]:
        """After the commit that is made inside, each name shows what `wanted` has for it.

        On a disk the copies are made first, so that one which is full stops the commit.
        `views.json` is written last, so a copy that was cut short is made again.
        """
        root, drafts = self._root, self._root / "stages" / ".views"
        now = {name: source and source.parent.name for name, source in wanted.items()}
        due = [n for n in wanted if self._note.get(n) != now[n] or self._has_lost_files(n)]
        self.require_room(name for name in due if wanted[name])
        new = {
            path: source.parent / path
            for name in due
            if (source := wanted[name])
            for path in _files(source.parent, name)
        }
        old = [path for name in due for path in _files(root, name) if self._is_ours(path)]
        signed = {path: [_signature(file)] for path, file in new.items()}
        drafts.remove()
        try:
            for path, file in new.items() if root.is_local else ():
                file.copy_to(drafts / path)
            if due and "files" not in self._note:  # after the commit, they could not be told
                self._file.write_json(self._note | {"files": self._signed})
            yield
            if due:
                both = {path: self._signed.get(path, []) + own for path, own in signed.items()}
                self._file.write_json(
                    self._note | dict.fromkeys(due, "") | {"files": self._signed | both}
                )
                self._replace(old, new, drafts)
                kept = {p: own for p, own in self._signed.items() if _view_of(p) not in due}
                self._file.write_json(self._note | now | {"files": kept | signed})
        finally:
            drafts.remove()

    def _replace(self, old: list[str], new: Mapping[str, Location], drafts: Location) -> None:
        root = self._root
        for path in old:
            (root / path).remove()
        for name in set(map(_view_of, old)) - set(map(_view_of, new)):
            (root / name).remove_if_empty()
        for path, file in new.items():
            if root.is_local:
                Path((root / path).path).parent.mkdir(exist_ok=True)
                Path((drafts / path).path).replace((root / path).path)
            else:
                file.copy_to(root / path)

    def _has_lost_files(self, name: str) -> bool:
        sizes = _files(self._root, name)
        return bool(self._committed[name]) and any(
            path not in sizes or self._is_cut_short(path, sizes[path])
            for path in self._signed
            if _view_of(path) == name
        )

    def _is_ours(self, path: str) -> bool:
        if path not in self._signed:
            return False
        file = self._root / path
        return _signature(file) in self._signed[path] or self._is_cut_short(path, file.size)

    def _is_cut_short(self, path: str, size: int) -> bool:
        source = self._committed[_view_of(path)]
        if not source or any(own.startswith(f"{size} ") for own in self._signed[path]):
            return False
        whole = source.parent / path
        return whole.exists() and whole.read_bytes().startswith((self._root / path).read_bytes())

    @cached_property
    def _signed(self) -> dict[str, list[str]]:
        """Without signatures on record, the sources show what was copied."""
        if "files" in self._note:
            return self._note["files"]
        signed: dict[str, list[str]] = {}
        for name, source in self._committed.items():
            for path in _files(source.parent, name) if source else ():
                assert source
                file = source.parent / path if is_whole(source.parent / path) else self._root / path
                signed[path] = [_signature(file)] if file.exists() else []
        return signed


def _view_of(path: str) -> str:
    return path.partition("/")[0]


def _files(folder: Location, name: str) -> dict[str, int]:
    """The size of each file at or below the name, but for those that Parquet's readers skip."""
    if (place := folder / name).is_file():
        return {name: place.size}
    return {f"{name}/{path}": size for path, size in place.sizes().items() if path[0] != "_"}


def _signature(file: Location) -> str:
    with file.fs.open_input_file(file.path) as stream:
        stream.seek(max(stream.size() - _FOOTER, 0) if file.name.endswith(".parquet") else 0)
        return f"{stream.size()} {hashlib.sha256(stream.read()).hexdigest()[:16]}"
