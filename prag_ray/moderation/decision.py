"""One decision, and the marks by which a sentence is known whatever its case and punctuation."""

import re
import unicodedata
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal, NamedTuple

import pyarrow as pa

from prag_ray.data.reviews.passages import readable
from prag_ray.data.storage.hashes import digest

#: `ban` holds the whole list of phrases in its `text`, and `approved_only` holds `true` or `false`.
Verb = Literal["approve", "edit", "hide", "clear", "ban", "approved_only"]

ID = re.compile(r"s([0-9a-f]{12})-([0-9a-f]{12})-([0-9a-f]{12})")  # no spreadsheet's number or date
_TOKEN = re.compile(r"[^\W\u0e00-\u0e7f\u3040-\u9fff]+|[\w%]")  # some scripts have no spaces


class Decision(NamedTuple):
    """Of one whose review has been erased, the `id` is all that is left."""

    time: datetime
    decision: Verb
    id: str = ""
    item: str = ""
    polarity: str = ""
    text: str = ""
    new_text: str = ""
    review_id: str = ""
    quote: str = ""

    @property
    def marks(self) -> list[str]:
        """Of its item, its quotation and its text."""
        return self.id[1:].split("-")

    @property
    def shown(self) -> str:
        return self.new_text or self.text


DECISIONS = pa.schema(
    {"time": pa.timestamp("us")} | dict.fromkeys(Decision._fields[1:], pa.string())
)


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def approval_required(wanted: bool) -> Decision:
    return Decision(now(), "approved_only", text=str(wanted).lower())


def sentence_id(item: str, quote: str, text: str) -> str:
    return f"s{item_mark(item)}-{mark(quote)}-{mark(text)}"


def item_mark(item: str) -> str:
    return digest(item)[:12]


@lru_cache(maxsize=65536)
def mark(text: str) -> str:
    return digest(plain(text))[:12]


@lru_cache(maxsize=65536)
def plain(text: str) -> str:
    """Its words in lower case, each between spaces."""
    text = unicodedata.normalize("NFKC", readable(text)).casefold().replace("\xad", "")
    return f" {' '.join(_TOKEN.findall(text))} "
