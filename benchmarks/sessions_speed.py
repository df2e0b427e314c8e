"""SKNN, GRU4Rec's step and one session's list: python benchmarks/sessions_speed.py DIR"""

import sys
import time
from functools import partial

import numpy as np
from harness import Rates
from plain_sknn import PlainSknn

import prag_ray
from prag_ray.data.splits import TEST
from prag_ray.learn.top import top
from prag_ray.sessions.gru.steps import CpuSteps, Steps
from prag_ray.sessions.gru.training import GruTraining
from prag_ray.sessions.ranking import CUTOFF
from prag_ray.workspace.recommender import StoredRecommender
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

PREFIXES, STEPS = 5000, 200


def main(folder: str) -> None:
    snapshot = Snapshot.complete(Workspace(folder), model="recommender")
    recommender, settings = StoredRecommender.of(snapshot).load(), snapshot.settings
    basis, tests = recommender.scorers.basis, snapshot.log.sessions(TEST)
    prefixes = [s[:n].astype(np.int64) for s in tests for n in range(1, len(s))][:PREFIXES]

    def fast(session: np.ndarray) -> np.ndarray:
        items, scores = basis.neighbours.sknn(session, settings.sknn)
        return items[top(scores, basis.order.places[items], CUTOFF)]

    plain = PlainSknn((s.tolist() for s in basis.log), **settings.sknn.model_dump())
    rates, lists = Rates("lists"), [prefix.tolist() for prefix in prefixes]
    fast(prefixes[0])
    rates.time(
        "SKNN, plain", len(lists), lambda: [plain.scores(s).most_common(CUTOFF) for s in lists]
    )
    rates.time("SKNN", len(lists), lambda: list(map(fast, prefixes)))

    rates, config = Rates("events"), settings.gru4rec
    for name, kind in (("GRU4Rec, by autograd", Steps), ("GRU4Rec", CpuSteps)):
        training = GruTraining(basis.log, len(basis.counts), config, 0, "cpu")
        training.steps = kind(training.model, config, config.batch_size)
        step, rows = (
            partial(training.step, rng=np.random.default_rng(0)),
            training.timetable[:STEPS],
        )
        rates.time(name, rows.size, partial(list, map(step, rows)))

    sessions = [[snapshot.log.items[code] for code in prefix] for prefix in lists]
    (model := prag_ray.load(folder)).recommend(sessions[0])
    times = []
    for session in sessions:
        started = time.perf_counter()
        model.recommend(session)
        times.append(1000 * (time.perf_counter() - started))
    median, slow = np.quantile(times, [0.5, 0.99])
    print(f"one session by {recommender.model}: median {median:.2f} ms, p99 {slow:.2f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
