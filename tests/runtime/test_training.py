import numpy as np
import pytest
import torch

from prag_ray.learn.config import Schedule
from prag_ray.runtime.run import Run
from prag_ray.runtime.training import teach
from prag_ray.workspace.workspace import Workspace


@pytest.mark.slow
def test_a_second_phase_does_not_repeat_the_examples_of_the_first(cluster, tmp_path):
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
            return {"seen": self.seen}

    schedule = Schedule(batch_size=4, epoch_steps=2, epochs=1)
    with Run.on(Workspace(tmp_path / "ws"), None, {}) as run:
        first, second = (
            teach(run, "", Recorder, schedule, run.workspace.root / str(phase), phase)["seen"]
            for phase in range(2)
        )
    assert (len(first), len({*first, *second})) == (8, 16)
