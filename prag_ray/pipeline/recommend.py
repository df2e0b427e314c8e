"""`prag recommend`: next items for each session of a file, and their explanations if asked."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from prag_ray.data import pairs
from prag_ray.data.events import codes, read_events
from prag_ray.data.hashes import digest
from prag_ray.data.location import Location, part
from prag_ray.data.output import write_batches
from prag_ray.data.read.source import Source
from prag_ray.encode.config import Device
from prag_ray.explain.explanation import EXPLANATIONS
from prag_ray.pipeline.explain import SESSION, SUMMARY, answer_pairs
from prag_ray.pipeline.parts import Parts
from prag_ray.pipeline.plan import SESSIONS, STAGES
from prag_ray.pipeline.run import Run
from prag_ray.pipeline.targets import check_target
from prag_ray.retrieve.config import SESSION_ITEMS

SHARD_SESSIONS = 2500
LISTS = pa.schema(
    {"session": pa.string(), "rank": pa.int32(), "item": pa.string(), "score": pa.float64()}
)


def recommend_file(run: Run, source: Source, target: Location, k: int, explain: bool) -> None:
    """Killed and started again with the same arguments, it goes on from the finished pieces."""
    from prag_ray.pipeline.shards import map_shards

    run.require("ranker", "refit", *(STAGES["explain"].needs if explain else ()))
    check_target(run.workspace, target, source)
    parts, settings, jobs = run.parts, run.settings, run.workspace.root / "stages" / SESSIONS
    out = jobs / digest(parts.stages, settings.flat(), source.fingerprint(), k, explain)
    events, _ = read_events(
        source, settings.data.dates, settings.events.idle_minutes, source.refuse, asking=True
    )
    served, sessions = parts.served, codes(events["session"])
    shards = range(sessions[-1] // SHARD_SESSIONS + 1)
    for shard in shards:
        start, end = sessions.searchsorted(np.array([shard, shard + 1]) * SHARD_SESSIONS)
        (out / "sessions" / part(shard)).write_table(events.slice(start, end - start))
    map_shards(run, "recommend", partial(_worker, parts, k, out), shards, out, "cpu")

    if explain:
        answers = out / "explained"
        counts = answer_pairs(run, Source((out / "lists").uri), "positive", answers)
        batches = (_nested(batch) for batch in pairs.gather((answers / "answered").children()))
        run.say("explain", SUMMARY.format_map(counts))
    else:
        tables = (file.read_table(LISTS.names) for file in (out / "lists").children())
        batches = (batch for table in tables for batch in table.to_batches())
    write_batches(batches, target)
    jobs.remove()
    run.say("recommend", f"{sessions[-1] + 1:,} sessions, by {served}; written to {target}")


def _worker(
    parts: Parts, k: int, out: Location, device: Device, threads: int
) -> Callable[[int], None]:
    recommender = parts.recommender()

    def work(shard: int) -> None:
        events, rows = (out / "sessions" / part(shard)).read_table(), []
        sessions: dict[str, list[dict[str, str]]] = {}
        for event in events.to_pylist():
            sessions.setdefault(event["session"], []).append(event)
        for session, clicks in sessions.items():
            items = [click["item"] for click in clicks]
            user = next(filter(None, (click.get("user") for click in reversed(clicks))), None)
            asker = {"session": session, "user": user, SESSION: items[-SESSION_ITEMS:]}
            rows += [
                asker | {"rank": rank, "item": item, "score": score}
                for rank, (item, score) in enumerate(recommender.recommend(items, k), 1)
            ]
        schema = pa.schema([*LISTS, ("user", pa.string()), (SESSION, pa.list_(pa.string()))])
        (out / "lists" / part(shard)).write_table(pa.Table.from_pylist(rows, schema))

    return work


def _nested(answers: pa.RecordBatch) -> pa.RecordBatch:
    explanations = answers.select(EXPLANATIONS.names).to_struct_array()
    return answers.select(LISTS.names).append_column("explanation", explanations)
