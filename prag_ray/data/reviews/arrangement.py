"""What only the whole file shows: the scale, the repeats, the split and each review's place."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from prag_ray.data.config import DataConfig
from prag_ray.data.reviews.corpus import write_index
from prag_ray.data.reviews.parsing import Parsed
from prag_ray.data.reviews.ratings import UNRATED, Scale, find_scale
from prag_ray.data.splits import SPLITS, TEST, TRAIN, VALID, hold_out
from prag_ray.data.storage.crew import Crew
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.spools import Spool
from prag_ray.data.storage.tables import numbered
from prag_ray.errors import UserError

MIN_SHARDS = 8  # so that a small file still keeps several cores busy
TUNING_SHARE = 0.05

Columns = dict[str, np.ndarray]


class Arrangement(NamedTuple):
    """Each of `shares` has the `place`, `split` and `shard` of the reviews of some whole shards.

    `faults` has, for each piece that has any, the place `at` and the `reason` of those set aside.
    """

    shares: list[Spool]
    faults: dict[int, Spool]
    counts: dict[str, Any]
    rejected: dict[str, int]
    added: int
    warnings: list[str]


def arrange(
    file: str,
    pieces: Sequence[Parsed],
    roles: Sequence[str],
    config: DataConfig,
    crew: Crew,
    out: Location,
) -> Arrangement:
    """Writes the index. It reads no text. `roles` are those that the file has columns for."""
    keys = pa.concat_tables(piece.keys.read() for piece in pieces)
    every = {n: keys[n].to_numpy() for n in keys.column_names if n not in ("user", "item", "row")}
    scale = Scale(*config.scale) if config.scale else None
    scale = scale or (find_scale(every["rating"]) if "rating" in roles else UNRATED)
    zeros, warnings = int((every["rating"] == 0).sum()), []
    if zeros and not config.scale and scale in ((0, 5), (0, 10)):
        warnings.append(
            f"{zeros:,} ratings of 0 are taken as the worst. If 0 means unrated, add "
            f"--set data.scale=[1,{scale.high:g}], or --column rating= to keep their texts"
        )
    reasons, faults = _faults(every, scale, config.group_variants)
    if not (kept := faults < 0).any():
        raise UserError(f"{file}: no rating lies within data.scale. Correct it.")
    sizes = [piece.keys.rows for piece in pieces]
    firsts = np.cumsum([0, *sizes])
    every["place"] = every["at"] + firsts[:-1].repeat(sizes)
    rows, ids = {name: column[kept] for name, column in every.items()}, {}
    for role in ("user", "item"):
        ids[role], rows[role] = numbered(keys[role].filter(kept))
    order = np.lexsort((rows["id_hash"], rows["item"].astype(np.int64) << 32 | rows["user"]))
    rows = {name: column[order] for name, column in rows.items()}

    split, tuning, evidence = _split(rows, config, own="split" in roles)
    if not (tuning == TRAIN).any():
        raise UserError(f"{file}: no review has the split 'train'. Mark some so.")
    starts = _shard_starts(rows["item"], config.shard_reviews)
    index = {role: rows[role] for role in ("user", "item", "rating", "added")}
    index |= {"part": tuning, "evidence": evidence, "starts": starts, "scale": np.array(scale)}
    index["newest"] = np.lexsort((rows["draw"], rows["time"].view(np.int64)))[::-1].astype(np.int32)
    write_index(index, rows["id_hash"], ids, config.shard_reviews, out)

    shards = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    placed = pa.table({"place": rows["place"], "split": split, "shard": shards})
    edges = np.unique(starts[starts.searchsorted(np.linspace(0, len(split), len(pieces) + 1))])
    bad = pa.table({"at": every["at"], "reason": pa.array(faults, mask=kept)})
    bad = bad.set_column(1, "reason", pa.array(reasons).take(bad["reason"]))
    of_pieces = (bad[start:stop].drop_null() for start, stop in pairwise(firsts))
    counts = {"reviews": len(split), "users": len(ids["user"]), "items": len(ids["item"])}
    counts |= {name: int((split == code).sum()) for code, name in enumerate(SPLITS)}
    return Arrangement(
        [crew.spool(placed[start:stop]) for start, stop in pairwise(edges)],
        {number: crew.spool(table) for number, table in enumerate(of_pieces) if len(table)},
        counts | {"scale": list(scale), "shards": len(starts) - 1},
        {why: n for code, why in enumerate(reasons) if (n := int((faults == code).sum()))},
        int(rows["added"].sum()),
        warnings,
    )


def _faults(rows: Columns, scale: Scale, grouped: bool) -> tuple[list[str], np.ndarray]:
    """The reasons, and for each row the number of its own, or −1."""
    reasons = [f"rating is outside {scale.low:g} to {scale.high:g}"]
    faults = np.where(scale.holds(rows["rating"]), -1, 0).astype(np.int8)
    keys = {"repeats an earlier review": rows["id_hash"]}
    if grouped:
        keys["a copy under another variant"] = rows["draw"] ^ rows["text_hash"]
    for reason, key in keys.items():
        sound = np.flatnonzero(faults < 0)
        faults[np.delete(sound, np.unique(key[sound], return_index=True)[1])] = len(reasons)
        reasons.append(reason)
    return reasons, faults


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
