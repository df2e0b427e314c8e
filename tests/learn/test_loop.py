import numpy as np
import pytest
import torch

from prag_ray.learn.config import Schedule
from prag_ray.learn.loop import Loop


class Line:
    """Training pulls the slope to 2 while validation wants 1, so the best epoch is on the way."""

    def __init__(self):
        self.model = torch.nn.Sequential(torch.nn.Dropout(0.1), torch.nn.Linear(1, 1, bias=False))
        torch.nn.init.zeros_(self.model[1].weight)
        self.train, self.valid = np.arange(40), np.arange(40, 50)

    def batch(self, examples):
        return {"x": torch.ones(len(examples), 1), "y": torch.tensor(1.0 + (examples < 40))}

    def losses(self, model, batch):
        return {"line": (model(batch["x"])[:, 0] - batch["y"]).square()}


SCHEDULE = Schedule(batch_size=8, learning_rate=0.05, patience=2)


def test_it_stops_early_with_the_best_weights():
    loop = Loop(lesson := Line(), SCHEDULE, seed=0)
    assert list(loop.epochs()) == [1, 2, 3, 4, 5, 6]
    assert loop.best_epoch == 4
    assert lesson.model[1].weight.item() == pytest.approx(1, abs=0.05)


def test_a_resumed_loop_repeats_an_unbroken_one_exactly(tmp_path):
    whole, broken, resumed = (Loop(Line(), SCHEDULE, seed=0) for _ in range(3))
    list(whole.epochs())
    next(broken.epochs())
    broken.save(tmp_path)
    resumed.load(tmp_path)
    epochs = resumed.epochs()
    assert next(epochs) == 2
    list(epochs)
    assert resumed.curve == whole.curve
