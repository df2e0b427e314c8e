"""Writes a corpus that is another with reviews added and erased, in the same shards."""

from bisect import bisect_right
from typing import Any

import numpy as np
import pyarrow as pa

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.corpus import REVIEWS, Corpus, write_index, write_suffixes
from prag_ray.data.splits import SPLITS, TEST, TRAIN, VALID
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.errors import UserError


def revise(
    old: Corpus, erased: np.ndarray, new: Corpus | None, shard_reviews: int, out: Location
) -> dict[str, Any]:
    """`erased` are rows of `old`. The reviews of `new` that it lacks join its training part."""
    kept = np.setdiff1d(np.arange(len(old.item)), erased)
    fresh = np.flatnonzero(~np.isin(new.id_hashes, old.id_hashes)) if new else kept[:0]
    new = new or old
    if not len(fresh) and not (old.part[kept] == TRAIN).any():
        raise UserError("--remove: no training review would be left. Delete the workspace instead.")

    def joined(before: np.ndarray, added: Any) -> np.ndarray:
        """A column, from one of `old` and from one of `new` or a constant."""
        return np.append(before[kept], np.broadcast_to(added, len(new.item))[fresh])

    ids, codes = {}, {}
    for role in ("user", "item"):
        names = [np.array(list(getattr(c, f"{role}s")), object) for c in (old, new)]
        used = {
            *names[0][np.unique(getattr(old, role)[kept])],
            *names[1][getattr(new, role)[fresh]],
        }
        ids[role] = sorted(used)
        code_of = {name: code for code, name in enumerate(ids[role])}
        ours, theirs = (np.array([code_of.get(n, UNKNOWN) for n in ns], np.int32) for ns in names)
        codes[role] = joined(ours[getattr(old, role)], theirs[getattr(new, role)])
    hashes = joined(old.id_hashes, new.id_hashes)
    order = np.lexsort((hashes, codes["user"], codes["item"]))
    index = codes | {
        "rating": joined(old.rating, new.rating),
        "part": joined(old.part, np.int8(TRAIN)),
        "evidence": joined(old.evidence, True),
        "added": joined(old.added, True),
    }
    index = {name: column[order] for name, column in index.items()}
    was, added = joined(np.arange(len(old.item)), UNKNOWN)[order], np.append(kept, fresh)[order]

    firsts = [old.items[code] for code in old.item[old.starts[1:-1]]]
    homes = np.array([bisect_right(firsts, item) for item in ids["item"]])[index["item"]]
    shards, starts = np.unique(homes, return_index=True)
    index |= {"starts": np.append(starts, len(homes)), "scale": np.array(old.scale)}
    columns = [corpus.reviews(0).slice(0, 0) for corpus in (old, new)]
    write_suffixes([*old.suffixes, *new.suffixes], out)
    times, splits = [], np.zeros(len(SPLITS), int)
    for shard, rows in enumerate(np.split(np.arange(len(homes)), starts[1:])):
        is_new = was[rows] == UNKNOWN
        more = new.take(added[rows[is_new]])
        more = more.set_column(REVIEWS.names.index("split"), "split", pa.repeat("train", len(more)))
        places = np.argsort(np.argsort(is_new, kind="stable"))
        table = pa.concat_tables(
            [*columns, old.take(was[rows[~is_new]]), more], promote_options="default"
        ).take(places)
        if any(features := [*old.features(was[rows[~is_new]]), *new.features(added[rows[is_new]])]):
            (out / "features" / shard_file(shard)).write_table(
                pa.table({"feature": features}).take(places)
            )
        (out / "reviews" / shard_file(shard)).write_table(table)
        times.append(table["time"].to_numpy().view(np.int64))
        splits += [table["split"].to_pylist().count(name) for name in SPLITS]
    age = joined(np.argsort(old.newest), -1)[order]
    index["newest"] = np.lexsort((-age, np.concatenate(times)))[::-1].astype(np.int32)
    write_index(index, hashes[order], ids, shard_reviews, out)
    return {
        "reviews": len(was),
        "users": len(ids["user"]),
        "items": len(ids["item"]),
        **{SPLITS[code]: int(splits[code]) for code in (TRAIN, VALID, TEST)},
        "shards": len(shards),
        "added": len(fresh),
    }
