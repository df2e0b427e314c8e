"""The stage `items`: every item of the reviews, the events and the catalogue."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

from prag_ray.data.ids import Ids
from prag_ray.data.items.catalogue import Catalogue
from prag_ray.data.items.joins import Listed, why_apart
from prag_ray.data.storage.location import Location
from prag_ray.runtime.crews import crew_for
from prag_ray.runtime.run import Counts, Run
from prag_ray.workspace.snapshot import Snapshot

_NAMES = {"ingest": "reviews", "events": "events", "titles": "the catalogue"}
_ITEM_BYTES = 400  # of an id in Python's lists and sets


class Table(NamedTuple):
    stage: str
    folder: Location
    counts: Counts

    def read(self) -> Listed:
        if self.stage == "titles":
            items = Catalogue.load(self.folder).items
        else:
            items = list(Ids(self.folder / "items.parquet"))
        return Listed(_NAMES[self.stage], items, self.counts.get("other_items", ()))


def tables(run: Run, *stages: str) -> list[Table]:
    """Those of the stages that the workspace has."""
    made = run.workspace.stages
    return [Table(s, run.workspace.folder(s), made[s]["counts"]) for s in stages if s in made]


def write_items(run: Run, reads: Snapshot, out: Location) -> Counts:
    every = tables(run, *_NAMES)
    titles = reads.folder("titles") if "titles" in reads.stages else None
    bulk = _ITEM_BYTES * max(t.counts.get("items", 0) + t.counts.get("products", 0) for t in every)
    with crew_for(run, bulk, out) as crew:
        return crew.once(partial(_items, every, titles, reads.settings.data.group_variants, out))


def _items(every: Sequence[Table], titles: Location | None, grouped: bool, out: Location) -> Counts:
    tables = {table.name: table for table in map(Table.read, every)}
    reviewed, clicked = (tables[n].items if n in tables else () for n in ("reviews", "events"))
    catalogue = Catalogue.load(titles) if titles else Catalogue.empty()
    if titles and grouped:
        catalogue = catalogue.grouped()
        tables["the catalogue"] = tables["the catalogue"]._replace(items=catalogue.items)
    else:
        catalogue = catalogue._replace(parents={})
    known = dict.fromkeys([*reviewed, *clicked] or catalogue.items)
    (catalogue := catalogue.with_items(known)).save(out)
    titled = len(known) - catalogue.table["title"][: len(known)].null_count
    counts: Counts = {
        "items": len(known),
        "titled": titled,
        "new": len(catalogue.table) - len(known),
    }
    if reviewed and clicked:
        counts |= {"clicked": len(clicked), "shared": len(reviewed) + len(clicked) - len(known)}
    causes = (why_apart(*pair) for pair in combinations(tables.values(), 2))
    return counts | {"warnings": list(filter(None, causes))}
