"""Human evaluation (the paper's Table 3): a blinded sheet, and its net wins."""

import re
from collections import deque
from itertools import islice

import numpy as np
import pyarrow as pa

from prag_ray.data.read.source import Source
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.output import write_csv
from prag_ray.data.storage.tables import rows_of
from prag_ray.errors import UserError
from prag_ray.metrics.comparison import QUESTIONS, net_wins
from prag_ray.metrics.scorer import Record
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.compare.bench import Bench

_VOTES = {"a": 1, "b": -1} | dict.fromkeys(("same", "tie", "equal", "both", "neither", "="), 0)


def write_sheet(
    run: Run, bench: Bench, records: dict[str, list[Record]], destination: Location
) -> None:
    """`prag` against each other system in `records`. The key stays in the workspace."""
    snapshot, rng = bench.snapshot, np.random.default_rng(run.settings.seed)
    ours = {record["row"]: record["text"] for record in records["prag"]}
    duels, size = [], run.settings.compare.sheet_pairs
    for turn, name in enumerate(name for name in records if name != "prag"):
        # Each rival has other pairs, as far as they go: a text that recurs is seen to be PRAG's.
        shared = deque(record for record in records[name] if record["row"] in ours)
        shared.rotate(-turn * size)
        duels += [(name, record) for record in islice(shared, size)]
    if not duels:
        raise UserError(
            "--sheet: no other system has texts yet. Name some with --systems or --add."
        )
    titles, rows, key = snapshot.titles(), [], {}
    for place in rng.permutation(len(duels)):
        name, record = duels[place]
        side, texts = int(rng.choice([1, -1])), [ours[record["row"]], record["text"]]
        item = snapshot.corpus.items[snapshot.corpus.item[record["row"]]]
        first, second = map(_unstyled, texts[::side])
        key[pair := f"p{digest(name, record['row'], texts, side)[:10]}"] = [name, side]
        row = {"pair": pair, "item": item, "title": titles.get(item), "a": first, "b": second}
        rows.append(row | dict.fromkeys(QUESTIONS, ""))
    table, file = pa.Table.from_pylist(rows), _folder(run) / "key.json"
    file.write_json((file.read_json() if file.exists() else {}) | key)
    write_csv(table.schema, table.to_batches(), destination)
    run.say("sheet", f"{len(rows):,} rows in {destination}; answer each question with a, b or same")


def score_sheet(run: Run, source: Source) -> None:
    """Several raters' sheets may be given as a folder or a glob."""
    if not (file := _folder(run) / "key.json").exists():
        raise UserError("--score: this workspace has written no sheet. Use --sheet FILE first.")
    key, blank = file.read_json(), 0
    votes: dict[str, dict[str, list[tuple[str, int]]]] = {}
    with source.open(source.refuse) as batches:
        columns = source.find(batches.schema.names, ("pair", *QUESTIONS))
        for number, cells in rows_of(batches, columns):
            if (pair := cells["pair"].lower()) not in key:
                raise UserError(
                    f"{source}, row {number}: no sheet of this workspace has the pair '{pair}'. "
                    "Restore that cell."
                )
            for question in QUESTIONS:
                if not (vote := cells[question].lower()):
                    blank += 1
                elif vote in _VOTES:
                    system, side = key[pair]
                    found = votes.setdefault(system, {}).setdefault(question, [])
                    found.append((pair, side * _VOTES[vote]))
                else:
                    raise UserError(
                        f"{source}, row {number}: '{vote}' is not a, b or same. Correct it."
                    )
    if not votes:
        raise UserError(f"{source}: nothing is rated. Answer each question with a, b or same.")
    figures = {
        system: net_wins(found, run.settings.seed) for system, found in sorted(votes.items())
    }
    _scores(run).write_json(figures)
    run.say("sheet", f"scored; {blank:,} cells are blank")


def human_figures(run: Run) -> dict[str, Counts]:
    return file.read_json() if (file := _scores(run)).exists() else {}


def _scores(run: Run) -> Location:
    """They are shown until the explainer changes."""
    return _folder(run) / f"{run.snapshot.stages.get('explain')}.json"


def _folder(run: Run) -> Location:
    return run.workspace.root / "stages" / "sheets"


def _unstyled(text: str) -> str:
    """Capitals and a last full stop would tell the systems apart."""
    return re.sub(r"[\s.]+$", "", text.lower())
