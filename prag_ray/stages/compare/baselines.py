"""Trains each baseline on Ray Train, and has it answer on Ray Data."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import count
from typing import Any

import numpy as np

from prag_ray.baselines.base import Pairs, Setup
from prag_ray.baselines.config import CompareConfig
from prag_ray.baselines.lesson import BaselineLesson, load, neighbours, rated, written
from prag_ray.baselines.references import References
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.splits import TEST, TRAIN
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.encode.embeddings import Embeddings
from prag_ray.errors import UserError
from prag_ray.learn.loop import Lesson
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.runtime.training import Fit, looped, train
from prag_ray.stages.compare.bench import Bench, Exam, System, write_answers
from prag_ray.stages.compare.retrieval import Retrieval
from prag_ray.workspace.explainer import StoredMarginal
from prag_ray.workspace.plan import recipe

#: Each one's class, which is imported only where it computes, and its section of the settings.
BASELINES = {
    "att2seq": ("att2seq.Att2Seq", "att2seq"),
    "nrt": ("nrt.Nrt", "nrt"),
    "peter": ("peter.Peter", "peter"),
    "peter+": ("peter.PeterPlus", "peter"),
    "pepler": ("pepler.Pepler", "pepler"),
    "sum": ("summariser.Summariser", "sum"),
    "optimus": ("optimus.Optimus", "optimus"),
}


def baseline(run: Run, bench: Bench, name: str) -> System:
    stages = [bench.snapshot.stages[stage] for stage in ("keywords", "marginal")]
    sections = (BASELINES[name][1], "compare.max_words", "compare.words")
    key = digest(
        stages if name in ("sum", "optimus") else stages[0], recipe(run.settings, sections)
    )
    return System(name, key, partial(_train_and_answer, run, bench, name))


def kind_of(name: str) -> Any:
    module, _, kind = BASELINES[name][0].partition(".")
    return getattr(import_module(f"prag_ray.baselines.{module}"), kind)


def _train_and_answer(run: Run, bench: Bench, name: str, home: Location, out: Location) -> None:
    settings, exam, snapshot = run.settings, bench.exam, bench.snapshot
    config, earlier = getattr(settings, BASELINES[name][1]), None
    fits = []
    for phase, schedule in enumerate(kind_of(name).phases(config)):
        given = exam.references, snapshot.embeddings, settings.compare
        lesson = partial(_lesson, *given, name, config, phase, earlier)
        build = looped(lesson, schedule, settings.seed + phase)  # so each draws other examples
        fits.append(Fit(name, build, earlier := home / f"phase-{phase}"))
    phases = count()

    def done(_: str, counts: Counts) -> None:
        run.tracker.log(f"compare.{name}.phase{next(phases)}", counts, counts.pop("curve"))
        run.say(name, "best after {best_epoch} of {epochs} epochs".format_map(counts))

    train(run, name, fits, done)
    worker = partial(_answerer, exam, StoredMarginal.of(snapshot), name, config, fits[-1].out, out)
    map_shards(run, name, worker, exam.shards, out, settings.compute.device)


def _unit(corpus: Corpus) -> tuple[float, float]:
    """The mean and the deviation of the training ratings."""
    ratings = corpus.rating[corpus.part == TRAIN]
    return float(ratings.mean()), float(ratings.std()) or 1.0


def _lesson(
    references: References,
    embeddings: Embeddings,
    shared: CompareConfig,
    name: str,
    config: Any,
    phase: int,
    earlier: Location | None,
) -> Lesson:
    corpus, kind = embeddings.corpus, kind_of(name)
    mean, deviation = _unit(corpus)
    rows = np.flatnonzero(corpus.part != TEST)
    texts, features = references.of(rows).to_pydict().values()
    users, items, trained = (
        corpus.user[rows],
        corpus.item[rows],
        corpus.part[rows] == TRAIN,
    )
    evidence: list[Any] = [()] * len(rows)
    if kind.needs_neighbours:
        evidence = neighbours(items, rows, embeddings.reviews, trained, texts)
    ratings = (corpus.rating[rows] - mean) / deviation
    pairs = Pairs(users, items, ratings, texts, features, evidence)
    vocabulary = kind.vocabulary(config, pairs.take(np.flatnonzero(trained)), shared.words)
    setup = Setup(len(corpus.users), len(corpus.items), shared.max_words, vocabulary)
    model = load(kind, config, earlier) if earlier else kind(config, setup)
    model.begin(phase)
    lesson = BaselineLesson(model, setup, pairs, trained, config.batch_size * config.epoch_steps)
    if not len(lesson.train):
        raise UserError("no two reviews of an item are alike. Leave it out with --systems.")
    return lesson


def _answerer(
    exam: Exam,
    marginal: StoredMarginal,
    name: str,
    config: Any,
    folder: Location,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], None]:
    model, (mean, deviation) = load(kind_of(name), config, folder).to(device), _unit(exam.corpus)
    corpus = exam.corpus
    retrieval = Retrieval(marginal, device) if model.reads_evidence else None

    def asked(rows: np.ndarray, evidence: list[Any]) -> Pairs:
        features = exam.references.of(rows)["feature"].to_pylist()
        unknown = np.full(len(rows), np.nan), [""] * len(rows)
        return Pairs(corpus.user[rows], corpus.item[rows], *unknown, features, evidence)

    def work(shard: int) -> None:
        rows, sampled = exam.rows(shard)
        found = retrieval.passages(shard, sampled) if retrieval else [[] for _ in sampled]
        texts = written(model, asked(sampled, [list(map(exam.references.cut, f)) for f in found]))
        ratings = (mean + deviation * rated(model, asked(rows, [()] * len(rows)))).clip(
            *corpus.scale
        )
        write_answers(out, shard, rows, dict(zip(sampled.tolist(), texts, strict=True)), ratings)

    return work
