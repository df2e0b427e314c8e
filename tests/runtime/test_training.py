import os

import numpy as np
import pytest
import torch

from prag_ray.learn.config import Schedule
from prag_ray.runtime.run import Run
from prag_ray.runtime.training import Fit, looped, train
from prag_ray.workspace.workspace import Workspace


@pytest.mark.slow
def test_one_worker_trains_two_models_on_examples_drawn_by_their_seeds(cluster, tmp_path):
    class Recorder:
        def __init__(self):
            self.model, self.seen = torch.nn.Linear(1, 1), []
            self.train, self.valid = np.arange(10_000), np.arange(0)

        def batch(self, examples):
            self.seen += examples.tolist()
            return {"x": torch.ones(len(examples), 1)}

        def losses(self, model, batch):
            return {"any": model(batch["x"])[:, 0]}

        def save(self, out):
            return {"seen": self.seen, "process": os.getpid()}

    schedule = Schedule(batch_size=4, epoch_steps=2, epochs=1)
    seen = []
    with Run.on(Workspace(tmp_path / "ws"), None, {}) as run:
        root = run.workspace.root
        fits = [Fit("", looped(Recorder, schedule, seed), root / str(seed)) for seed in range(2)]
        train(run, "phases", fits, lambda _, counts: seen.append(counts))
    first, second = (counts["seen"] for counts in seen)
    assert (len(first), len({*first, *second})) == (8, 16)
    assert seen[0]["process"] == seen[1]["process"]
