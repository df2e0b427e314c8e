"""Writes a file of reviews as a `Corpus`. No process holds more than a piece of its text."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from prag_ray.data.cells.ids import Known
from prag_ray.data.cells.rows import UNCHOSEN, Rows
from prag_ray.data.config import DataConfig
from prag_ray.data.read.columns import SEVERAL
from prag_ray.data.read.rejects import Rejects, reasons, write_rejects
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.arrangement import arrange
from prag_ray.data.reviews.corpus import REVIEWS, write_suffixes
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.parsing import ReviewReader
from prag_ray.data.reviews.ratings import UNRATED
from prag_ray.data.reviews.texts import EXTRAS
from prag_ray.data.splits import SPLITS
from prag_ray.data.storage.crew import Crew
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.data.storage.spools import Spool, fetch
from prag_ray.data.storage.tables import PEEK_ROWS
from prag_ray.errors import UserError

_FEW = ["item", "rating", "split"]  # the columns that have few values in a shard


def write_corpus(
    reviews: Source,
    config: DataConfig,
    seed: int,
    out: Location,
    erased: Erased | None = None,
    added: Iterable[pa.Table] = (),
    may_be_erased: bool = False,
    known: Known | None = None,
    peek: Callable[[pa.Table], None] | None = None,
    crew: Crew | None = None,
) -> dict[str, Any]:
    """Writes the corpus to `out`, but only once the input is known to be usable.

    `added` are the reviews that updates have brought. If the file `may_be_erased` whole, that is
    no mistake, and nothing is written. `peek` is shown its first reviews.
    """
    with Rows.of(reviews, "reviews", None, config.dates, crew) as rows:
        crew = rows.crew
        reader = ReviewReader(rows, config, seed, erased or Erased(), known or Known())
        read = reader.parse() + [(piece, []) for piece in reader.added(added)]
        columns, notes = reader.columns, reader.notes
        rejected = reasons(rows.remarks.broken) + reader.rejected
        if not (pieces := [piece for piece, _ in read if piece]):
            if notes["kept_out"] and may_be_erased:
                return notes | {"reviews": 0, "rejected": {}}
            raise _no_review(reviews, rejected)
        texts, filled = [p.reviews for p in pieces], set(columns).union(*(p.filled for p in pieces))
        names = [*REVIEWS.names, *(name for name in EXTRAS if name in filled)]
        if peek:
            first = fetch(texts, pieces[0].keys.between(0, PEEK_ROWS)["at"].to_numpy())
            peek(first.select([name for name in names if name != "split"]))

        plan = crew.once(partial(arrange, str(reviews), pieces, list(columns), config, crew, out))
        rated = tuple(plan.counts["scale"]) != UNRATED
        list(crew.map(partial(_write, texts, names, rated, "feature" in columns, out), plan.shares))
        write_suffixes([reader.suffix], out)
        faulty = {texts[number]: faults for number, faults in plan.faults.items()}
        late = dict(zip(faulty, crew.map(partial(_faulty, crew), [*faulty.items()]), strict=True))
        files = [[lines] for lines in rows.remarks.broken]
        files += [early + (late.get(piece.reviews, []) if piece else []) for piece, early in read]
        write_rejects(files, crew, out / "rejected", blank=bool(erased))
    rejected += Counter(plan.rejected)
    return {
        **plan.counts,
        "columns": {role: SEVERAL.join(names) for role, names in columns.items()},
        "rejected": dict(rejected),
        "rows": plan.counts["reviews"] - plan.added + rejected.total() + notes["kept_out"],
        **notes,
        "warnings": notes["warnings"] + plan.warnings,
    }


def _write(
    texts: Sequence[Spool],
    names: list[str],
    rated: bool,
    features: bool,
    out: Location,
    share: Spool,
) -> None:
    placed = share.read()
    table = fetch(texts, placed["place"].to_numpy())
    table = table.append_column("split", pa.array(SPLITS).take(placed["split"]))
    if not rated:
        nothing = pa.nulls(len(table), pa.float64())
        table = table.drop_columns("rating").append_column("rating", nothing)
    shards, starts = np.unique(placed["shard"].to_numpy(), return_index=True)
    for shard, (start, stop) in zip(shards, pairwise([*starts, len(table)]), strict=True):
        reviews, name = table[start:stop], shard_file(shard)
        with (out / "reviews" / name).writer() as file:
            pq.write_table(reviews.select(names), file, compression="zstd", use_dictionary=_FEW)
        if features:
            (out / "features" / name).write_table(reviews.select(["feature"]))


def _faulty(crew: Crew, task: tuple[Spool, Spool]) -> list[Spool]:
    """A piece's reviews that the whole file has shown to be bad."""
    reviews, faults, reject = task[0].read(), task[1].read(), Rejects()
    rows = reviews.select(["row", *REVIEWS.names[:5]]).take(faults["at"]).to_pylist()
    for row, reason in zip(rows, faults["reason"].to_pylist(), strict=True):
        reject(row.pop("row"), reason, json.dumps(row, ensure_ascii=False))
    return reject.spooled(crew)


def _no_review(reviews: Source, faults: Mapping[str, int]) -> UserError:
    causes = ", ".join(f"{n:,} × {reason}" for reason, n in faults.items())
    mends = ["Each row needs an item and a text"]
    if any("rating" in reason for reason in faults):
        mends.append("Leave out an unusable column of ratings with --column rating=")
    if any(reason.startswith("not published") for reason in faults):
        mends.append("List a status that does mean published under --set data.published=")
    if UNCHOSEN in faults:
        mends.append("A --where that starts with events: or items: leaves the reviews alone")
    return UserError(f"{reviews}: no usable review ({causes or 'no rows'}). {'. '.join(mends)}.")
