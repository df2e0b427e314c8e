"""A user's own systems: explanations for the test pairs, or lists for the test sessions."""

import re
from functools import partial

import numpy as np
import pyarrow as pa

from prag_ray.data.read.source import Source
from prag_ray.data.splits import TEST
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.data.submissions import read_explanations, read_lists
from prag_ray.errors import UserError
from prag_ray.metrics.rankings import accuracy
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.compare.bench import Bench, System, write_answers
from prag_ray.stages.replay import target_names
from prag_ray.workspace.recommender import FITTED_ON

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
_TEXTS, _LISTS = "given.json", "lists.json"


def add(run: Run, bench: Bench, name: str, source: Source, taken: set[str]) -> None:
    """Keeps what the file says, in place of any earlier file of that name."""
    if not _NAME.fullmatch(name) or name.lower() in taken:
        raise UserError(
            f"--add {name}: use a name of letters, digits, - and _ that no built-in system has."
        )
    with source.open(source.refuse) as batches:
        lists = "text" not in source.find(batches.schema.names, (), ("text",))
        lists &= "session" in source.find(batches.schema.names, (), ("session",))
        if lists and run.has_events and not run.has_sequences:
            raise UserError(
                f"--add {name}: the log is of orders, which have no next item. To score them as "
                "sequences, use `prag run DIR --set sessions.model=ranker` first."
            )
        run.require("replay" if lists else "ingest")
        if lists:
            found = _score_lists(bench, source, batches)
        else:
            found = read_explanations(source, batches, bench.snapshot.corpus)
    (home := bench.home(System(name, _key(bench, lists)))).parent.remove()
    bench.scoring.remove()
    (home / (_LISTS if lists else _TEXTS)).write_json(found)
    run.say(name, _summary(found, "targets" if lists else "test pairs"))


def added_texts(bench: Bench) -> list[System]:
    return [System(n, _key(bench, False), partial(_answer, bench)) for n in _kept(bench, False)]


def added_lists(bench: Bench) -> dict[str, Counts]:
    homes = {n: bench.home(System(n, _key(bench, True))) for n in _kept(bench, True)}
    return {name: (home / _LISTS).read_json() for name, home in homes.items()}


def _key(bench: Bench, lists: bool) -> str:
    return digest("added", bench.snapshot.stages.get("events" if lists else "ingest"), lists)


def _kept(bench: Bench, lists: bool) -> list[str]:
    folders = bench.folder.children()
    return [
        f.name for f in folders if (f / _key(bench, lists) / (_LISTS if lists else _TEXTS)).exists()
    ]


def _answer(bench: Bench, home: Location, out: Location) -> None:
    given = (home / _TEXTS).read_json()["rows"]
    for shard in bench.exam.shards:
        rows, sampled = bench.exam.rows(shard)
        texts = {row: given.get(str(row), [None])[0] for row in sampled.tolist()}
        ratings = np.array([given.get(str(row), [None, None])[1] for row in rows], float)
        write_answers(out, shard, rows, texts, ratings)


def _score_lists(bench: Bench, source: Source, batches: pa.RecordBatchReader) -> Counts:
    snapshot, sessions = bench.snapshot, bench.snapshot.log.sessions(TEST)
    targets, named = sessions.items[sessions.targets()], target_names(snapshot.log).to_pydict()
    items = set(snapshot.log.items)
    ranks, counts = read_lists(source, batches, named["session"], named["item"], items)
    owners, popularity = (
        sessions.owners()[sessions.targets()],
        snapshot.log.counts(*FITTED_ON["refit"]),
    )
    return counts | accuracy(ranks, owners, popularity[targets], snapshot.settings.seed)


def _summary(found: Counts, unit: str) -> str:
    text = f"columns {', '.join(found['columns'])}; "
    text += f"{found['of'] - found['missing']:,} of {found['of']:,} {unit}"
    if found["missing"]:
        text += f"; {found['missing']:,} are missing, such as {found['example']}"
    if found.get("blank"):
        text += f"; {found['blank']:,} have no text"
    if unknown := found.get("unknown"):
        text += f"; {unknown:,} rows have an unknown item, such as '{found['unknown_example']}'"
    return text + (f"; {found['others']:,} rows match none" if found["others"] else "")
