"""Finds the clauses of reviews that may hold a verdict, and notes why other passages hold none."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import readable
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.embeddings import encoded_apart, vector_column
from prag_ray.evidence import screen
from prag_ray.evidence.languages import JUDGED, language_of, main_language
from prag_ray.evidence.lexicon import has_rules
from prag_ray.evidence.mentions.clauses import clauses
from prag_ray.evidence.mentions.tagger import DIMENSIONS, KINDS, Taggers, as_read, tags

MAX_WORDS = 70  # of a clause
MAX_CUT = 2000  # characters of a sentence that is cut into clauses
HOPELESS = 0.75  # the chance of no verdict on the item, from which a clause is not kept

UNJUDGED = "language not judged"
NO_VERDICT, RIVAL, SELLER = "no verdict", "another product", "seller or delivery"
REASONS = dict(zip(KINDS, (NO_VERDICT, "names nothing", RIVAL, SELLER, NO_VERDICT), strict=True))

_PRONOUN = re.compile(r"(?:it|they|both|all|that)\b", re.I)

#: A clause that has been `dropped` for that reason has no quote and no vector worth reading.
#: `passage` is where its sentence starts, and `flaw` says why that is never shown. The stored table
#: adds `side`, for a review with columns of pros and cons, and `vector`.
_CLAUSES = pa.schema(
    {
        "row": pa.int64(),
        "review_id": pa.string(),
        "passage": pa.int32(),
        "start": pa.int32(),
        "end": pa.int32(),
        "quote": pa.string(),
        "language": pa.string(),
        "flaw": pa.string(),
        "dropped": pa.string(),
    }
)


def tagged(
    passages: pa.Table, corpus: Corpus, taggers: Taggers, beside: Sequence[str] = ()
) -> pa.Table:
    """The clauses of some passages, with their states in the column `vector`.

    `beside` are the languages of their neighbours, which help to guess that of a few words.
    """
    given = passages.drop_columns("vector").to_pylist()
    reviews = defaultdict(list)
    for passage in given:
        reviews[passage["row"]].append(readable(passage["quote"]))
    spoken = {row: language_of(" ".join(texts)) for row, texts in reviews.items()}
    usual = main_language([*beside, *filter(None, spoken.values())])
    found = [clause for one in given for clause in _cut(one, spoken[one["row"]] or usual)]

    states = _states(found, corpus, taggers)
    kinds = np.array(KINDS)[tags(states).kinds.argmax(1)]
    # In "I had the lamb and it was superb", neither half is a verdict on the lamb.
    halves = [
        n
        for n in range(1, len(found))
        if (kinds[n - 1], kinds[n]) == ("neutral", "bare") and _refers_back(*found[n - 1 : n + 1])
    ]
    for n in halves:
        first, last, text = found[n - 1]["start"], found[n]["end"], found[n]["sentence"]
        quote = text[first - found[n]["passage"] : last - found[n]["passage"]]
        found[n] |= {"start": first, "quote": quote}
    states[halves] = _states([found[n] for n in halves], corpus, taggers)

    said = tags(states)
    for place in np.flatnonzero(said.chance("neutral") + said.chance("rival") > HOPELESS):
        if not found[place]["dropped"]:
            found[place] |= {"dropped": REASONS[KINDS[said.kinds[place].argmax()]], "quote": None}
            states[place] = 0
    table = pa.Table.from_pylist(found, _CLAUSES)
    sides = corpus.sides(table["row"].to_numpy(), table["start"].to_numpy())
    table = table.append_column("side", [sides]).append_column("vector", vector_column(states))
    return table.take(np.delete(np.arange(len(found)), np.array(halves, int) - 1))


def review_languages(clauses: pa.Table) -> list[str]:
    firsts = np.unique(clauses["row"].to_numpy(), return_index=True)[1]
    return clauses["language"].take(firsts).to_pylist()


def _states(found: list[dict[str, Any]], corpus: Corpus, taggers: Taggers) -> np.ndarray:
    states, due = np.zeros((len(found), DIMENSIONS), np.float32), defaultdict(list)
    for place, clause in enumerate(found):
        if not clause["dropped"]:
            due[clause["language"]].append(place)
    for language, read in due.items():
        texts = as_read([readable(found[place]["quote"]) for place in read])
        parts = corpus.part[[found[place]["row"] for place in read]]
        states[read] = encoded_apart(taggers.of(language), texts, parts)
    return states


def _refers_back(before: dict[str, Any], clause: dict[str, Any]) -> bool:
    joined = all(before[key] == clause[key] for key in ("row", "passage")) and before["quote"]
    return bool(joined and _PRONOUN.match(clause["quote"] or ""))


def _cut(passage: dict[str, Any], spoken: str) -> list[dict[str, Any]]:
    quote, start = passage["quote"], passage["start"]
    text = readable(quote)
    # A few words are easily taken for another language than their review's.
    language = language_of(text) or spoken if len(text) >= 40 else spoken
    whole = passage | {"passage": start, "sentence": quote, "language": language}
    whole["flaw"] = screen.flaw(text, language)
    if whole["flaw"] in (screen.CONTACT, screen.ORDER):
        return [whole | {"dropped": whole["flaw"], "quote": None}]
    if language not in JUDGED:
        return [whole | {"dropped": UNJUDGED, "quote": None}]
    found = []
    for first, last in clauses(quote, language) if len(quote) <= MAX_CUT else [(0, len(quote))]:
        dropped = _unreadable(readable(quote[first:last]), language)
        span = {"start": start + first, "end": start + last}
        found.append(
            whole | span | {"dropped": dropped, "quote": None if dropped else quote[first:last]}
        )
    return found


def _unreadable(text: str, language: str) -> str | None:
    if text.rstrip("!. ").endswith(("?", "？")):
        return "question"
    spaced = has_rules(language)
    fits = 0 < len(text.split()) <= MAX_WORDS if spaced else len(text) < screen.UNSPACED.stop
    return None if fits else "too short or long"


class Clauses:
    """The stored clauses, held-out ones included, in the pieces of their corpus."""

    def __init__(self, folder: Location, corpus: Corpus) -> None:
        self._folder, self.corpus = folder, corpus

    def write(self, piece: int, table: pa.Table) -> None:
        self._file(piece).write_table(table)

    def of(self, rows: np.ndarray) -> pa.Table:
        return pa.concat_tables(self.by_piece(rows))

    def by_piece(self, rows: np.ndarray) -> Iterator[pa.Table]:
        """One table or more, in the order of their rows."""
        pieces = np.unique(self.corpus.piece_starts.searchsorted(rows, "right") - 1)
        for piece in pieces.tolist() or [0]:
            table = self._file(piece).read_table()
            yield table.filter(np.isin(table["row"].to_numpy(), rows))

    def _file(self, piece: int) -> Location:
        return self._folder / "clauses" / shard_file(piece)
