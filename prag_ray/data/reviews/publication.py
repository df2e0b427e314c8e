"""Sets aside the rows that a shop never published as reviews of a product."""

import re
import shlex
from collections import Counter

import pyarrow.compute as pc

from prag_ray.data.cells.ids import flag
from prag_ray.data.cells.rows import Batch, Rows
from prag_ray.data.conditions import comparable
from prag_ray.data.config import DataConfig
from prag_ray.data.read.columns import VOCABULARY, all_named, plain
from prag_ray.data.storage.tables import counted
from prag_ray.errors import UserError

MAX_STATUSES = 200
BLANK = "(blank)"

_WORDS = {kind: set(words.split()) for kind, words in VOCABULARY["statuses"].items()}


class Publication:
    """Every batch is surveyed before any is judged."""

    def __init__(self, rows: Rows, config: DataConfig) -> None:
        self._rows = rows
        self._own = dict.fromkeys(map(comparable, config.published), True)
        self._own |= dict.fromkeys(map(comparable, config.unpublished), False)
        self._found = {name: Counter[str]() for name in rows.candidates.get("status", [])}
        self._reasons: dict[str, dict[str, str]] = {}
        rows.marks += [
            (name, re.compile(mark["values"], re.I), mark["reason"])
            for mark in VOCABULARY["marks"]
            for name in all_named(rows.header, mark["columns"].split())
            if not any(c.column == name and c.sign == "=" for c in rows.conditions)
        ]

    @property
    def columns(self) -> list[str]:
        return list(self._found)

    @property
    def tallies(self) -> list[Counter[str]]:
        return list(self._found.values())

    @property
    def statuses(self) -> list[str]:
        """The columns that turned out to hold statuses."""
        return list(self._reasons)

    def survey(self, batch: Batch) -> None:
        for name, found in self._found.items():
            if len(found) < MAX_STATUSES:
                found.update(counted(batch.kept(name)))

    def settle(self) -> None:
        for name, found in self._found.items():
            verdicts = {value: self._is_published(name, value) for value in found}
            loose = plain(name) in VOCABULARY["loose_statuses"].split()
            sure = [v for v, known in verdicts.items() if known is not None and v.lower() != "ok"]
            if not any(found) or (loose and not sure and not self._rows.is_given("status")):
                continue
            if unknown := [value for value, known in verdicts.items() if known is None]:
                raise self._question(name, {value or BLANK: found[value] for value in unknown})
            self._reasons[name] = {
                value: f"not published ({name} is {value or BLANK})"
                for value, published in verdicts.items()
                if not published
            }

    def judge(self, batch: Batch) -> None:
        for name, reasons in self._reasons.items():
            for value, reason in reasons.items():
                batch.set_aside(pc.equal(batch.cells[name], value), reason)

    def _is_published(self, name: str, value: str) -> bool | None:
        if (own := self._own.get(comparable(value or BLANK))) is not None:
            return own
        if any(c.column == name and c.sign == "=" for c in self._rows.conditions):
            return True  # the user has asked for these rows
        word, is_flag = (
            plain(comparable(value)),
            plain(name) in VOCABULARY["flags"].split(),
        )
        for kind, flagged, published in (
            ("published", "true", True),
            ("unpublished", "false", False),
        ):
            if word in _WORDS[kind] or (
                word in _WORDS[flagged] and (is_flag or plain(value) == flagged)
            ):
                return published
        return None

    def _question(self, name: str, unknown: dict[str, int]) -> UserError:
        listed = ", ".join(f"{value} ({n:,})" for value, n in list(unknown.items())[:10])
        setting = shlex.quote(f"data.published={next(iter(unknown))}")
        return UserError(
            f"{self._rows.source}: which reviews were published? The column '{name}' has unknown "
            f"values: {listed[:400]}. List each under data.published or data.unpublished, with "
            f"commas between them, as in --set {setting}. If it holds no status, add "
            f"{flag('status', '')}."
        )
