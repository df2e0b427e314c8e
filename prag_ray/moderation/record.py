"""The folder `decisions/`. Each change adds a file, so it needs no lock and waits for no run."""

import logging
import re
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.storage.location import Location
from prag_ray.errors import Damaged, UserError
from prag_ray.moderation.decision import DECISIONS, Decision, approval_required, now, plain
from prag_ray.moderation.rules import Rules

FOLDER = "decisions"
PATIENCE = 1.0  # seconds between two looks at the folder

_OURS = re.compile(r"\d{8}T\d{12}-[0-9a-f]{8}\.parquet")


class Record:
    """A workspace's decisions. `live` are the places where it may stand, for a registered copy."""

    def __init__(
        self, root: Location, approved_only: bool | None = None, live: Sequence[Location] = ()
    ) -> None:
        self._root, self._approved_only, self._live = root, approved_only, live
        self._local = Path(root.path, FOLDER) if root.is_local else None
        self._files = dict[tuple[Location, int], list[Decision]]()
        self.problem: str | None = None
        self._rules, self._due, self._stamp = Rules([], approved_only), 0.0, 0

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Record, (self._root, self._approved_only, self._live)

    def rules(self) -> Rules:
        """As they stand. While the workspace cannot be reached, the last ones hold."""
        stamp = self._written()
        if time.monotonic() >= self._due or stamp != self._stamp:
            try:
                self._catch_up()
                self.problem = None
            except OSError as error:
                if not self._due:
                    raise
                if self.problem != (problem := f"cannot read the latest decisions: {error}"):
                    logging.getLogger("ray.serve").error(problem)
                self.problem = problem
            self._due, self._stamp = time.monotonic() + PATIENCE, stamp
        return self._rules

    def home(self) -> Location | None:
        """Where the workspace of a registered copy can be reached."""
        for root in self._live:
            with suppress(OSError):
                if (root / "manifest.json").exists():
                    return root
        return None

    def add(self, decisions: Sequence[Decision]) -> None:
        if decisions:
            name = f"{now():%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}.parquet"
            _write(self._root / FOLDER / name, decisions)
            self._due = 0.0

    def require_approval(self, wanted: bool) -> None:
        if Record(self._root).rules().approved_only != wanted:
            self.add([approval_required(wanted)])

    def copy_to(self, root: Location) -> None:
        for name in _sizes(self._root):
            (self._root / FOLDER / name).copy_to(root / FOLDER / name)

    def erase(self, corpus: Corpus) -> None:
        """Removes the words of each review that is gone. What was hidden stays hidden."""
        for file in (self._root / FOLDER / name for name in _sizes(self._root)):
            stored = _read(file)
            if (mended := [traced(decision, corpus) for decision in stored]) != stored:
                _write(file, mended)

    def _written(self) -> int:
        with suppress(OSError):
            return self._local.stat().st_mtime_ns if self._local else 0
        return 0

    def _catch_up(self) -> None:
        """A registered copy has those of its day, whatever has become of the workspace."""
        home = self.home()
        if self._due and not (home if self._live else (self._root / "manifest.json").exists()):
            return
        roots = [self._root, home] if home else [self._root]
        named = {n: (root / FOLDER / n, size) for root in roots for n, size in _sizes(root).items()}
        if (files := [named[name] for name in sorted(named)]) != list(self._files):
            read = {file: self._files.get(file) or _read(file[0]) for file in files}
            record = [decision for decisions in read.values() for decision in decisions]
            self._rules, self._files = Rules(record, self._approved_only), read


def _sizes(root: Location) -> dict[str, int]:
    folder = root / FOLDER
    found = {} if folder.is_file() else folder.sizes()
    return {name: size for name, size in found.items() if _OURS.fullmatch(name)}


def _read(file: Location) -> list[Decision]:
    try:
        return [Decision(**row) for row in file.read_table().to_pylist()]
    except Damaged:
        raise UserError(
            f"{file}: damaged, and without it hidden sentences would be shown. "
            "Restore it, or delete it and apply that sheet again."
        ) from None


def _write(file: Location, decisions: Sequence[Decision]) -> None:
    file.write_table(pa.Table.from_pylist([d._asdict() for d in decisions], DECISIONS))


def traced(decision: Decision, corpus: Corpus) -> Decision:
    """With the id of a review that has its quotation or, if none has, without its words."""
    if not decision.quote:
        return decision
    rows = corpus.rows_of(corpus.items.codes([decision.item])[0])
    own = corpus.find(decision.review_id)
    for row in [own, *rows] if own is not None and own in rows else rows:
        [review] = corpus.take(rows[rows == row]).to_pylist()
        if plain(decision.quote) in plain(review["text"]):  # a new export may have other ids
            return decision._replace(review_id=review["review_id"])
    hidden = decision.decision == "hide"
    return Decision(decision.time, "hide" if hidden else "clear", decision.id, decision.item)
