"""Each model's accuracy in a finished workspace: python benchmarks/next_items.py DIR [HISTORY]

With HISTORY, only the targets with at least that many events before them count.
"""

import sys

from prag_ray.sessions.config import MODELS
from prag_ray.sessions.ranking import gains
from prag_ray.sessions.samples import in_shards
from prag_ray.sessions.trials import joined
from prag_ray.stages.ranker import read_trials
from prag_ray.stages.replay import scored
from prag_ray.workspace.recommender import StoredRecommender
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace


def main(folder: str, history: str = "1") -> None:
    workspace = Workspace(folder)
    snapshot = Snapshot.committed(workspace, workspace.settings())
    split, _, sessions = scored(snapshot.log, snapshot.settings)
    trials = joined(read_trials(snapshot.folder("replay"), range(len(in_shards(sessions)))))
    targets = sessions.targets()
    counted = targets - sessions.starts[sessions.owners()[targets]] >= int(history)
    stored = StoredRecommender.of(snapshot)
    print(
        f"{counted.sum():,} {split} targets, γ {stored.choices['gamma']:.2f}, {stored.model} serves"
    )
    new = counted & ~trials["repeat"]
    for model in (model for model in (*MODELS, "own") if model in trials):
        found, unseen = gains(trials[model][counted]), gains(trials[f"{model}/unseen"][new])
        print(
            f"{model:<9} HR@20 {found['hr'].mean():.4f}  MRR@20 {found['mrr'].mean():.4f}"
            f"  new targets, with seen items left out {unseen['hr'].mean():.4f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
