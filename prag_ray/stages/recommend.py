"""`prag recommend`: next items for each session of a file, and their explanations if asked."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from prag_ray.data.cells.ids import Known
from prag_ray.data.events.parsing import read_events
from prag_ray.data.events.visits import codes
from prag_ray.data.read.source import Source
from prag_ray.data.reviews import pairs
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.explain.explanation import EXPLANATIONS
from prag_ray.runtime.jobs import run_job
from prag_ray.runtime.run import Run
from prag_ray.runtime.shards import map_shards
from prag_ray.stages.explain import Asking, answer_pairs, summary
from prag_ray.stages.lists import lister
from prag_ray.stages.repeats import without_repeats
from prag_ray.workspace.destinations import LISTS
from prag_ray.workspace.explainer import StoredExplainer
from prag_ray.workspace.recommender import StoredRecommender
from prag_ray.workspace.snapshot import Snapshot

SHARD_SESSIONS = 2500


def recommend_file(
    run: Run,
    source: Source,
    destination: Location,
    k: int,
    explain: bool,
    language: str | None = None,
) -> None:
    settings, said = run.settings, dict[str, str]()
    reading = [settings.data.model_dump(), settings.events.model_dump()]

    def answer(models: Mapping[str, Snapshot], out: Location) -> Iterator[pa.RecordBatch]:
        model, last = models["recommender"], run.workspace.stages.get("events", {"counts": {}})
        known = Known((), model.log.items, (), last["counts"].get("nobody", ()), model.parents())
        events, read = read_events(
            source, settings.data, settings.events, source.refuse, known, asking=True
        )
        for warning in read["warnings"]:
            run.say("warning", warning)
        if read["left_out"]:
            run.say("recommend", f"{read['left_out']:,} rows name nobody, and are left out")
        stored, sessions = StoredRecommender.of(models["recommender"]), codes(events["session"])
        said["recommend"] = (
            f"{sessions[-1] + 1:,} sessions, by {stored.model}; written to {destination}"
        )
        shards = range(sessions[-1] // SHARD_SESSIONS + 1)
        for shard in shards:
            start, end = sessions.searchsorted(np.array([shard, shard + 1]) * SHARD_SESSIONS)
            (out / "sessions" / shard_file(shard)).write_table(events.slice(start, end - start))
        sizes = map_shards(run, "recommend", partial(lister, stored, k, out), shards, out, "cpu")
        if not explain:
            tables = (
                (out / "lists" / shard_file(shard)).read_table(LISTS.names) for shard in shards
            )
            return (batch for table in tables for batch in table.to_batches())
        answers, lists = out / "explained", Source((out / "lists").uri)
        counts = answer_pairs(
            run, models["explainer"], lists, Asking("positive", language), answers
        )
        run.say("explain", summary(counts))
        joined = pairs.gather((answers / "answered").children())
        explainer = StoredExplainer.of(models["explainer"])
        return map(
            _nested, without_repeats(run, explainer, language, joined, sizes, out / "repeats")
        )

    names = ["recommender", "explainer"] if explain else ["recommender"]
    run_job(run, names, source, destination, [k, language, *reading], answer)
    run.say("recommend", said["recommend"])


def _nested(answers: pa.RecordBatch) -> pa.RecordBatch:
    explanations = answers.select(EXPLANATIONS.names).to_struct_array()
    return answers.select(LISTS.names).append_column("explanation", explanations)
