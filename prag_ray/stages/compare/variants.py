"""PRAG under other settings. Each reuses the stages that its changes leave current."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.explain.explanation import Request
from prag_ray.runtime.run import Run
from prag_ray.runtime.schedule import side_by_side
from prag_ray.runtime.shards import map_shards
from prag_ray.stages.compare.bench import Bench, Exam, System, write_answers
from prag_ray.stages.embed import embed
from prag_ray.stages.retriever import RETRIEVER
from prag_ray.stages.train import explainer_steps
from prag_ray.workspace.explainer import StoredExplainer, StoredRetriever
from prag_ray.workspace.plan import WORDING, covers, recipe
from prag_ray.workspace.settings import Settings, resolve

ABLATIONS: dict[str, dict[str, Any]] = {
    "no_marginalisation": {"marginal.strength": 0},
    "no_keywords": {"explain.keyword_weight": 0},
    "no_filter": {"points.filter": False, "explain.max_doubt": 1},
    "no_tuning": {"reader.adapter": "none", "reader.tuned": False},
    "no_check": {"check.enabled": False},
}
RETRIEVERS = ("user_tied", "item_tied", "second_encoder")  # these only rate
VARIANTS = ("prag", "paper", *RETRIEVERS, *ABLATIONS)

_EXPLAINER = (
    "encoder",
    "retriever",
    "keywords",
    "marginal",
    "points",
    "explain",
    "reader",
    "check",
)
#: What makes the paper's method, as opposed to the sizes of its models.
_METHOD = (
    *("retriever.tie", "retriever.skip", "retriever.min_id_reviews", "retriever.rating_weight"),
    *("marginal", "explain", "reader.adapter", "reader.max_tokens", "check", "remote"),
)


def variant(run: Run, bench: Bench, name: str) -> System:
    settings = _settings(run.settings, name)
    stages = [run.snapshot.stages.get(s) for s in ("marginal", "keywords", "points", "reader")]
    key = digest(
        stages, recipe(settings, (*_EXPLAINER, *WORDING)), *filter(None, [run.snapshot.decided])
    )
    return System(name, key, partial(_answer, run, bench, name, settings))


def _settings(own: Settings, name: str) -> Settings:
    """Where the workspace follows the paper, `prag` is the default preset."""

    def of(preset: str, sections: tuple[str, ...]) -> dict[str, Any]:
        return {k: v for k, v in resolve({}, preset, {}).flat().items() if covers(sections, k)}

    as_paper = not own.explain.by_points
    shipped = of("default", _EXPLAINER) if as_paper else {}
    changes = {
        "prag": shipped,
        "paper": {} if as_paper else of("paper", _METHOD),
        "user_tied": {"retriever.tie": "user"},
        "item_tied": {"retriever.tie": "item"},
        "second_encoder": {"encoder.model": own.compare.encoder_model},
    } | {ablation: shipped | change for ablation, change in ABLATIONS.items()}
    return resolve(own.model_dump(mode="json"), None, changes[name])


def _answer(
    run: Run, bench: Bench, name: str, settings: Settings, home: Location, out: Location
) -> None:
    with run.trying(settings) as trial:
        embed(trial)
        side_by_side(
            trial, {"retriever": RETRIEVER} if name in RETRIEVERS else explainer_steps(trial)
        )
        made = trial.snapshot
        explainer = None if name in RETRIEVERS else StoredExplainer.of(made)
        worker = partial(_answerer, bench.exam, StoredRetriever.of(made), explainer, out)
        map_shards(trial, name, worker, bench.exam.shards, out, settings.compute.device)


def _answerer(
    exam: Exam,
    rater: StoredRetriever,
    stored: StoredExplainer | None,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], None]:
    corpus, retriever = exam.corpus, rater.load("train", device)
    explainer = stored and stored.load(device, threads)

    def work(shard: int) -> None:
        (rows, sampled), texts = exam.rows(shard), {}
        if explainer and len(sampled):
            pairs = corpus.take(sampled).select(["user", "item"]).to_pylist()
            answers = explainer.explain([Request(p["user"], p["item"], "auto") for p in pairs])
            texts = {row: a.text for row, a in zip(sampled.tolist(), answers, strict=True)}
            explainer.wordings.save()
        ratings = retriever.predict(corpus.user[rows], corpus.item[rows]).ratings
        write_answers(out, shard, rows, texts, ratings.astype(np.float64))

    return work
