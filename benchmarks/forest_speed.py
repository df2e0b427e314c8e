"""The flat trees beside LightGBM's own predictor: python benchmarks/forest_speed.py DIR"""

import sys

import lightgbm
import numpy as np
from harness import Rates

from prag_ray.data.splits import TEST
from prag_ray.sessions.ranker import FILE, Ranker
from prag_ray.sessions.slates import Context
from prag_ray.workspace.lister import StoredShelf
from prag_ray.workspace.recommender import StoredRecommender
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

SLATES = 1000


def main(folder: str) -> None:
    snapshot = Snapshot.complete(Workspace(folder), model="recommender")
    stored, rates = StoredRecommender.of(snapshot), Rates("slates")
    recommender, shelf = stored.load(), StoredShelf.of(snapshot).load()

    def slate(session: np.ndarray) -> np.ndarray:
        context = Context.of(session)
        return recommender.slates.of(recommender.signals(context, shelf), context, shelf).features

    sessions = [s[:n] for s in snapshot.log.sessions(TEST) for n in range(1, len(s))][:SLATES]
    features = list(map(slate, sessions))
    text = (stored.ranker / FILE).read_bytes().decode()
    stock, ours = lightgbm.Booster(model_str=text), Ranker(text)
    ours.scores(features[0])
    theirs = rates.time(
        "Booster.predict",
        len(features),
        lambda: [stock.predict(f, num_threads=1) for f in features],
    )
    found = rates.time("Forest", len(features), lambda: list(map(ours.scores, features)))
    np.testing.assert_allclose(np.concatenate(found), np.concatenate(theirs), atol=1e-9)
    rates.time("features", len(sessions), lambda: list(map(slate, sessions)))


if __name__ == "__main__":
    main(sys.argv[1])
