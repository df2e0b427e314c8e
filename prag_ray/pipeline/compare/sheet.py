"""Human evaluation (the paper's Table 3): a blinded sheet, and its net wins."""

import re

import numpy as np
import pyarrow as pa

from prag_ray.data.location import Location, digest
from prag_ray.data.output import is_csv, write_csv
from prag_ray.data.read.source import Source
from prag_ray.data.tables import rows_of
from prag_ray.errors import UserError
from prag_ray.metrics.comparison import net_wins
from prag_ray.metrics.scorer import Record
from prag_ray.pipeline.compare.protocol import Protocol
from prag_ray.pipeline.run import Counts, Run

QUESTIONS = ("fluency", "informativeness")
_VOTES = {"a": 1, "b": -1} | dict.fromkeys(("same", "tie", "equal", "both", "neither", "="), 0)


def check_sheet(run: Run, target: Location) -> None:
    if not is_csv(target) or target.exists() or run.workspace.owns(target):
        raise UserError(f"--sheet {target}: name a .csv file that does not exist yet.")


def write_sheet(
    run: Run, protocol: Protocol, records: dict[str, list[Record]], target: Location
) -> None:
    """`prag` against each other system in `records`. The key stays in the workspace."""
    parts, rng = protocol.parts, np.random.default_rng(run.settings.seed)
    ours = {record["row"]: record["text"] for record in records["prag"]}
    duels = [
        (name, record)
        for name, theirs in records.items()
        if name != "prag"
        for record in [r for r in theirs if r["row"] in ours][: run.settings.compare.sheet_pairs]
    ]
    if not duels:
        raise UserError(
            "--sheet: no other system has texts yet. Name some with --systems or --add."
        )
    titles, rows, key = parts.titles(), [], {}
    for place in rng.permutation(len(duels)):
        name, record = duels[place]
        side, texts = int(rng.choice([1, -1])), [ours[record["row"]], record["text"]]
        item = parts.catalogue.items[parts.catalogue.item[record["row"]]]
        first, second = map(_unstyled, texts[::side])
        key[pair := f"p{digest(name, record['row'], texts, side)[:10]}"] = [name, side]
        row = {"pair": pair, "item": item, "title": titles.get(item), "a": first, "b": second}
        rows.append(row | dict.fromkeys(QUESTIONS, ""))
    table, file = pa.Table.from_pylist(rows), _folder(run) / "key.json"
    file.write_json((file.read_json() if file.exists() else {}) | key)
    write_csv(table.schema, table.to_batches(), target)
    run.say("sheet", f"{len(rows):,} rows in {target}; answer each question with a, b or same")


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
    (_folder(run) / "scores.json").write_json(figures)
    run.say("sheet", f"scored; {blank:,} cells are blank")


def human_figures(run: Run) -> dict[str, Counts]:
    return file.read_json() if (file := _folder(run) / "scores.json").exists() else {}


def _folder(run: Run) -> Location:
    return run.workspace.root / "stages" / "sheets"


def _unstyled(text: str) -> str:
    """Capitals and a last full stop would tell the systems apart."""
    return re.sub(r"[\s.]+$", "", text.lower())
