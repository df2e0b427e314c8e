"""`prag moderate --to`: words every point, and lists the sentences for an editor."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.errors import UserError
from prag_ray.evidence.points import Pools
from prag_ray.explain.sentences import hidden_rows, sentences, sheet_rows
from prag_ray.moderation.sheet import SHEET, write_sheet
from prag_ray.retrieve.vocabulary import Vocabulary
from prag_ray.runtime.jobs import clear_if_revised
from prag_ray.runtime.run import Run
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.destinations import check_new_sheet
from prag_ray.workspace.explainer import StoredWordings
from prag_ray.workspace.lease import exclusive
from prag_ray.workspace.moderating import moderated_model
from prag_ray.workspace.plan import JOBS
from prag_ray.workspace.snapshot import Snapshot


def export_sentences(run: Run, to: Location, item: str | None, stored_only: bool) -> int:
    """Wordings are stored as they are made, so an export that is killed loses little."""
    destination, model = check_new_sheet(to), moderated_model(run.workspace, *run.asked).whole()
    corpus, code, device = model.corpus, None, model.settings.compute.device
    if item is not None and (code := int(corpus.items.codes([item])[0])) == UNKNOWN:
        raise UserError(f"--item {item}: no review is of this item. The ids are in items/.")
    shards = range(corpus.shards) if code is None else [int(corpus.shard_of(np.array(code)))]
    home = model.root / "stages" / JOBS / digest(str(destination))
    out = home / f"{run.workspace.edition}-sheet"
    try:
        with exclusive(home, f"--to {to}: another job is writing there. Wait for it to end."):
            out.remove()
            worker = partial(_lister, replace(model), code, stored_only, out)  # with nothing loaded
            rows = sum(map_shards(run, "moderate", worker, shards, out, device))
            tables = ((out / shard_file(shard)).read_table() for shard in shards)
            write_sheet(tables, rows, check_new_sheet(to))
    finally:
        clear_if_revised(model, home)
    home.remove()
    run.say("moderate", f"{rows:,} sentences in {to}. Fill in decision or new_text, then --apply")
    return rows


def _lister(
    model: Snapshot,
    only: int | None,
    stored_only: bool,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], int]:
    corpus, titles, rules = model.corpus, model.titles(), model.record.rules()
    pools = Pools(model.folder("points"), corpus)
    wordings = StoredWordings.of(model).load(device, threads)
    vocabulary = Vocabulary.load(model.folder("keywords"))
    max_doubt = model.settings.explain.max_doubt

    def work(shard: int) -> int:
        rows = []
        for code in np.unique(corpus.item[corpus.rows(shard)]).tolist() if only is None else [only]:
            item, pool = corpus.items[code], pools.of(code)
            about = {"title": titles.get(item), "reviews": pool.reviews}
            for point, texts in sentences(pool, vocabulary, wordings, max_doubt, stored_only):
                rows += [row | about for row in sheet_rows(item, point, texts, rules.of(item))]
            if own := rules.of(item):
                rows += [row | about for row in hidden_rows(pool, own)]
        if model.folder("keywords").exists():  # or else an erasure may have passed
            wordings.save()
        rows = list({row["id"]: row for row in rows}.values())
        (out / shard_file(shard)).write_table(pa.Table.from_pylist(rows, SHEET))
        return len(rows)

    return work
