"""The stage `compare`: runs the systems that are due, and tabulates all that are finished."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from prag_ray.data.read.source import Source
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.output import write_csv
from prag_ray.errors import UserError
from prag_ray.metrics.scorer import CONTROLS
from prag_ray.report.comparison import Table, tables
from prag_ray.runtime.run import Counts, Run
from prag_ray.sessions.config import MODELS
from prag_ray.stages.compare import added, scoring, sheet
from prag_ray.stages.compare.baselines import BASELINES, baseline
from prag_ray.stages.compare.bench import Bench, System
from prag_ray.stages.compare.export import export
from prag_ray.stages.compare.variants import ABLATIONS, RETRIEVERS, VARIANTS, variant
from prag_ray.stages.report import report
from prag_ray.stages.wordings import clear_old_wordings
from prag_ray.workspace.destinations import check_new_csv
from prag_ray.workspace.snapshot import Snapshot

GROUPS = {"baselines": tuple(BASELINES), "retrievers": RETRIEVERS, "ablations": tuple(ABLATIONS)}
_BUILT_IN = (*VARIANTS, *BASELINES, *CONTROLS)


class Asked(NamedTuple):
    """The flags of `prag compare`. With none of them, every system is due."""

    systems: Sequence[str] = ()
    add: Mapping[str, Source] = {}
    export: Location | None = None
    sheet: Location | None = None
    score: Source | None = None


def compare(run: Run, asked: Asked) -> list[Table]:
    bench, names = Bench(run.snapshot), _names(asked)
    if asked.export:
        export(run, bench, asked.export)
        if not any(asked._replace(export=None)):
            return []
    run.require("evaluate")
    explains = run.has_reviews and bool(len(bench.exam.sample))
    if not explains and (asked.systems or asked.sheet or not run.has_events):
        raise UserError(
            f"{run.workspace.root}: no test reviews to compare on. They need --reviews, "
            "data.split=random, and users with several reviews."
        )
    if asked.sheet:
        asked = asked._replace(sheet=check_new_csv(asked.sheet, "--sheet"))
    if asked.score:
        sheet.score_sheet(run, asked.score)
    for name, source in asked.add.items():
        added.add(run, bench, name, source, {*_BUILT_IN, *GROUPS, *MODELS, "pairs"})

    finished = _run_systems(run, bench, names) if explains else {}
    if asked.sheet:
        rivals = {*(names if asked.systems else BASELINES), *(finished.keys() - _BUILT_IN)}
        chosen = [n for n in finished if n == "prag" or n in rivals - set(CONTROLS)]
        records = {name: (finished[name] / scoring.RECORDS).read_json() for name in chosen}
        sheet.write_sheet(run, bench, records, asked.sheet)
    figures = {
        "systems": {name: (out / scoring.FIGURES).read_json() for name, out in finished.items()},
        "lists": added.added_lists(bench),
        "human": sheet.human_figures(run),
    }
    work = partial(_tabulate, run, bench, figures, finished)
    run.stage(
        "compare", work, lambda _: f"wrote {run.workspace.root / 'comparison'}", digest(figures)
    )
    report(run)
    return tables((run.workspace.folder("compare") / "figures.json").read_json())


def _names(asked: Asked) -> list[str]:
    names = ["prag", *CONTROLS] if any(asked) else list(_BUILT_IN)
    for name in map(str.lower, asked.systems):
        if name not in (*_BUILT_IN, *GROUPS):
            known = ", ".join([*VARIANTS, *BASELINES, *GROUPS])
            raise UserError(f"--systems {name}: no such system. Choose among {known}.")
        names += GROUPS.get(name, [name])
    return names


def _run_systems(run: Run, bench: Bench, names: list[str]) -> dict[str, Location]:
    """The scores of each system that is finished, whether now or before."""
    own = added.added_texts(bench)
    systems = [
        *(variant(run, bench, name) for name in VARIANTS),
        *(baseline(run, bench, name) for name in BASELINES),
        *own,
        *(System(name, bench.snapshot.stages["ingest"]) for name in CONTROLS),
    ]

    def is_finished(system: System) -> bool:
        return (bench.scores(system) / scoring.FIGURES).exists()

    def is_wanted(system: System) -> bool:
        return system.name in names or system in own or (bench.result(system) / "answered").exists()

    due = [system for system in systems if is_wanted(system) and not is_finished(system)]
    for system in due:
        home, result = bench.home(system), bench.result(system)
        for stale in {*home.parent.children(), *result.parent.children()} - {home, result}:
            stale.remove()
        if system.answer and not (result / "answered").exists():
            run.say("compare", system.name)
            system.answer(home, result)
            (result / "answered").write_bytes(b"")
    if due:
        scoring.score(run, bench, due)
        clear_old_wordings(run)
    return {system.name: bench.scores(system) for system in filter(is_finished, systems)}


def _tabulate(
    run: Run,
    bench: Bench,
    figures: Counts,
    finished: dict[str, Location],
    reads: Snapshot,
    out: Location,
) -> Counts:
    metrics = (reads.folder("evaluate") / "metrics.json").read_json()
    examples = scoring.examples(run, bench, out) if finished else []
    for name, result in finished.items():
        texts = {r["row"]: r["text"] for r in (result / scoring.RECORDS).read_json()}
        for example in (example for example in examples if example["row"] in texts):
            example.setdefault("texts", {})[name] = texts[example["row"]]
    every = figures | {"examples": examples, "metrics": metrics}
    (out / "figures.json").write_json(every)
    for table in tables(every):
        rows = pa.Table.from_pylist(table.flat())
        write_csv(rows.schema, rows.to_batches(), out / (name := f"comparison/{table.name}.csv"))
        run.tracker.attach(out / name, name)
    return figures
