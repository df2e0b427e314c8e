"""Writes a file of reviews as a `Corpus`, in two passes that hold no table of text."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from prag_ray.data.cells.ids import Known
from prag_ray.data.cells.rows import UNCHOSEN, Rows
from prag_ray.data.config import DataConfig
from prag_ray.data.read.columns import SEVERAL
from prag_ray.data.read.rejects import Rejects
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import REVIEWS, write_index, write_suffixes
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.parsing import PARSED, ReviewReader
from prag_ray.data.reviews.ratings import UNRATED, Scale, find_scale
from prag_ray.data.reviews.texts import EXTRAS
from prag_ray.data.splits import SPLITS, TEST, TRAIN, VALID, hold_out
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.data.storage.sorting import groups, sort
from prag_ray.errors import UserError

MIN_SHARDS = 8  # so that a small file still keeps several cores busy
TUNING_SHARE = 0.05

Columns = dict[str, np.ndarray]


def write_corpus(
    reviews: Source,
    config: DataConfig,
    seed: int,
    out: Location,
    erased: Erased | None = None,
    added: Iterable[pa.Table] = (),
    may_be_erased: bool = False,
    known: Known | None = None,
    peek: Callable[[pa.Table], None] = lambda _: None,
) -> dict[str, Any]:
    """Writes the corpus to `out`, but only once the input is known to be usable.

    `added` are the reviews that updates have brought. If the file `may_be_erased` whole, that is
    no mistake, and nothing is written. `peek` is shown its first reviews.
    """
    with tempfile.TemporaryDirectory() as scratch:
        spool, rejected = Path(scratch, "reviews"), Path(scratch, "rejected")
        reject = Rejects(str(rejected), blank=bool(erased))
        with Rows.of(reviews, "reviews", reject, config.dates) as table:
            reader = ReviewReader(table, config, seed, reject, erased or Erased(), known or Known())
            every, ids, filled = _scan(chain(reader.batches(), map(reader.added, added)), spool)
        columns, notes = reader.columns, reader.notes
        if not every and reader.erased and may_be_erased:
            return notes | {"reviews": 0, "rejected": {}}
        if not every:
            raise _no_review(reviews, reject.counts)
        extras = [name for name in EXTRAS if name in columns or name in filled]
        with pa.OSFile(str(spool)) as file:
            first = pa.table(pa.ipc.open_stream(file).read_next_batch())
            peek(first.select([*REVIEWS.names[:6], *extras]))
        scale = Scale(*config.scale) if config.scale else None
        scale = scale or (find_scale(every["rating"]) if "rating" in columns else UNRATED)
        zeros = int((every["rating"] == 0).sum())
        if zeros and not config.scale and scale in ((0, 5), (0, 10)):
            notes["warnings"].append(
                f"{zeros:,} ratings of 0 are taken as the worst. If 0 means unrated, add "
                f"--set data.scale=[1,{scale.high:g}], or --column rating= to keep their texts"
            )
        faults = _faults(every, scale, config.group_variants)
        kept = np.flatnonzero(~np.any(list(faults.values()), axis=0))
        if not len(kept):
            raise UserError(f"{reviews}: no rating lies within data.scale. Correct it.")
        rows = {name: column[kept] for name, column in every.items()} | {"place": kept}
        for role in ids:
            ids[role], rows[role] = _renumber(ids[role], rows[role])
        order = np.lexsort((rows["id_hash"], rows["user"], rows["item"]))
        rows = {name: column[order] for name, column in rows.items()}

        split, tuning, evidence = _split(rows, config, own="split" in columns)
        if not (tuning == TRAIN).any():
            raise UserError(f"{reviews}: no review has the split 'train'. Mark some so.")
        starts = _shard_starts(rows["item"], config.shard_reviews)
        placed = _placed(spool, rows["place"], starts, split, faults, reject)
        extra = dict.fromkeys(("feature", *EXTRAS), pa.string()) | {
            "shard": pa.int64(),
            "position": pa.int64(),
        }
        schema = pa.schema([*REVIEWS, *extra.items()])
        ordered = sort(pa.RecordBatchReader.from_batches(schema, placed), "position")
        for shard, part in groups(ordered, "shard"):
            if not scale.rated:
                part = part.set_column(3, "rating", pa.nulls(len(part), pa.float64()))
            (out / "reviews" / shard_file(shard)).write_table(part.select(REVIEWS.names + extras))
            if "feature" in columns:
                (out / "features" / shard_file(shard)).write_table(part.select(["feature"]))
        write_suffixes([reader.suffix], out)
        reject.close()
        Location.of(rejected).copy_to(out / "rejected" / shard_file(0))

    index = {role: rows[role] for role in ("user", "item", "rating", "added")}
    index |= {"part": tuning, "evidence": evidence, "starts": starts, "scale": np.array(scale)}
    index["newest"] = np.lexsort((rows["draw"], rows["time"].view(np.int64)))[::-1].astype(np.int32)
    write_index(index, rows["id_hash"], ids, config.shard_reviews, out)
    return {
        "reviews": len(split),
        "users": len(ids["user"]),
        "items": len(ids["item"]),
        **{name: int((split == code).sum()) for code, name in enumerate(SPLITS)},
        "scale": list(scale),
        "shards": len(starts) - 1,
        "columns": {role: SEVERAL.join(names) for role, names in columns.items()},
        "rejected": dict(reject.counts),
        "rows": int((~rows["added"]).sum()) + reject.counts.total() + reader.erased,
        **notes,
    }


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


def _scan(
    batches: Iterable[pa.RecordBatch], spool: Path
) -> tuple[Columns, dict[str, list[str]], set[str]]:
    """Spools the reviews to disk.

    Returns their numeric columns, the ids behind the codes, and which of `EXTRAS` are filled.
    """
    filled = set[str]()
    codes: dict[str, dict[str, int]] = {"user": {}, "item": {}}
    chunks: dict[str, list[np.ndarray]] = {}
    with pa.ipc.new_stream(str(spool), PARSED) as out:
        for batch in batches:
            out.write(batch)
            filled |= {name for name in EXTRAS if batch[name].null_count < len(batch)}
            for name in set(PARSED.names) - {"row", "review_id", "text", "feature", *EXTRAS}:
                if (seen := codes.get(name)) is not None:
                    ids = batch[name].to_pylist()
                    column = np.array([seen.setdefault(id_, len(seen)) for id_ in ids], np.int32)
                else:
                    column = batch[name].to_numpy(zero_copy_only=False, writable=True)
                chunks.setdefault(name, []).append(column)
    columns = {name: np.concatenate(chunks.pop(name)) for name in list(chunks)}
    return columns, {role: list(seen) for role, seen in codes.items()}, filled


def _faults(rows: Columns, scale: Scale, grouped: bool) -> Columns:
    """The faults that only the whole file shows, each as a mask of rows."""
    inside = scale.holds(rows["rating"])
    faults = {f"rating is outside {scale.low:g} to {scale.high:g}": ~inside}
    keys = {"repeats an earlier review": rows["id_hash"]}
    if grouped:
        keys["a copy under another variant"] = rows["draw"] ^ rows["text_hash"]
    for reason, key in keys.items():
        faults[reason] = inside.copy()
        first = np.unique(key[inside], return_index=True)[1]
        faults[reason][np.flatnonzero(inside)[first]] = False
        inside = inside & ~faults[reason]
    return faults


def _renumber(ids: list[str], codes: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The ids in use, sorted, and the codes as positions among them."""
    used = sorted(np.unique(codes).tolist(), key=ids.__getitem__)
    position = np.zeros(len(ids), np.int32)
    position[used] = np.arange(len(used))
    return [ids[code] for code in used], position[codes]


def _split(rows: Columns, config: DataConfig, own: bool) -> tuple[np.ndarray, ...]:
    """Each review's published split, its part in fitting, and whether it may be cited."""

    def drawn(among: np.ndarray, shares: dict[int, float], spare_users: bool = True) -> np.ndarray:
        users, items, texts, draws = (rows[c][among] for c in ("user", "item", "text_hash", "draw"))
        return hold_out([users, items] if spare_users else [items], texts, draws, shares)

    every = np.ones(len(rows["part"]), bool)
    if config.split == "none":
        split = drawn(every, {VALID: TUNING_SHARE})
    else:
        split = rows["part"] if own else drawn(every, {TEST: 0.1, VALID: 0.1})
    tuning, train = split.copy(), split == TRAIN
    kept_as_given = own and config.split != "none"
    enough = 1 if kept_as_given else TUNING_SHARE / 2 * len(split)
    for spare_users in (True, False):  # where most wrote one review, tuning must take some users
        if train.any() and (tuning == VALID).sum() < enough:
            tuning[train] = drawn(train, {VALID: TUNING_SHARE}, spare_users)
    return split, tuning, every if config.split == "none" else train


def _shard_starts(items: np.ndarray, shard_reviews: int) -> np.ndarray:
    """The first row of each shard, then the number of rows. No item spans two shards."""
    size = max(1, min(shard_reviews, -(-len(items) // MIN_SHARDS)))
    return np.append(np.unique(items.searchsorted(items[::size])), len(items))


def _placed(
    spool: Path,
    places: np.ndarray,
    starts: np.ndarray,
    split: np.ndarray,
    faults: Columns,
    reject: Rejects,
) -> Iterator[pa.RecordBatch]:
    """The spooled reviews with their split, shard and final position."""
    positions = np.full(len(next(iter(faults.values()))), -1)
    positions[places] = np.arange(len(places))
    done = 0
    with pa.OSFile(str(spool)) as file:
        for batch in pa.ipc.open_stream(file):
            here = slice(done, done := done + len(batch))
            for reason, mask in faults.items():
                for row in batch.filter(mask[here]).select(PARSED.names[:6]).to_pylist():
                    reject(row.pop("row"), reason, json.dumps(row, ensure_ascii=False))
            batch = batch.filter(positions[here] >= 0)
            position = positions[here][positions[here] >= 0]
            yield pa.record_batch(
                {name: batch[name] for name in REVIEWS.names[:6]}
                | {"split": pa.array(SPLITS).take(split[position])}
                | {name: batch[name] for name in ("feature", *EXTRAS)}
                | {"shard": starts.searchsorted(position, "right") - 1, "position": position}
            )
