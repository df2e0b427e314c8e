"""Trains GRU4Rec on session-parallel batches, with Adagrad on the rows that a step touches.

Every worker knows every lane and draws the same negatives, so all touch the same rows. Their
gradients then add up as one dense tensor, on any backend.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
import torch.distributed as dist
from torch import Tensor

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.learn.exchange import Exchange
from prag_ray.learn.loop import Progress, place_among_workers
from prag_ray.sessions.config import GruConfig
from prag_ray.sessions.gru.kernels import distinct
from prag_ray.sessions.gru.lanes import IDLE, in_stretches, timetable
from prag_ray.sessions.gru.network import Gru4Rec
from prag_ray.sessions.gru.steps import Batch, CpuSteps, Steps
from prag_ray.sessions.scorers.gru4rec import WEIGHTS
from prag_ray.sessions.warm import SQUARES, Start


class GruTraining:
    """After a `start`, a fifth of the epochs are spent on its lesson. More would overfit that."""

    def __init__(
        self,
        log: Sessions,
        items: int,
        config: GruConfig,
        seed: int,
        device: str,
        start: Start | None = None,
    ) -> None:
        torch.manual_seed(seed)
        self.model = Gru4Rec(items, config).to(device)
        self.curve: list[dict[str, float]] = [{}]
        self._config, self._seed, self._device = config, seed, device
        self._rank, self._workers = place_among_workers()
        lanes = config.worker_batch * self._workers if config.worker_batch else config.batch_size
        self.steps = (CpuSteps if device == "cpu" else Steps)(self.model, config, lanes)
        counts = np.bincount(log.items, minlength=items)
        self._odds = np.cumsum((counts > 0) * counts**config.sampling_power)
        self._epochs = config.epochs
        if start:
            for file, tables in self._files().items():
                start.fill(tables, file)
            log, self._epochs = start.lesson(log), -(-config.epochs // 5)
        self._figures = {"events": len(log.items), "warm": bool(start)}

        self._log = log = in_stretches(log, lanes)
        self.timetable = timetable(log, lanes)
        self._first = np.zeros(len(log.items) + 1, bool)
        self._first[log.starts] = True
        self._slots, self._exchange = np.full(items, -1, np.int32), None
        if self._workers > 1 and device == "cpu":
            cell = sum(weight.numel() for weight in self.model.parameters())
            rows = 2 * lanes + config.negatives
            self._exchange = Exchange.among_neighbours(rows * self.model.items.shape[1] + cell)

    @property
    def best_epoch(self) -> int:
        return len(self.curve) - 1

    def epochs(self, progress: Progress = lambda *_: None) -> Iterator[int]:
        while (epoch := len(self.curve)) <= self._epochs:
            rng = np.random.default_rng([self._seed, epoch])
            total = torch.zeros((), device=self._device)
            for number, events in enumerate(self.timetable, 1):
                total += self.step(events, rng)
                progress(epoch, number, len(self.timetable))
            if not (self._summed(total).isfinite() and self.model.items.sum().isfinite()):
                raise UserError("Training diverged. Lower gru4rec.learning_rate.")
            targets = np.count_nonzero(self.timetable != IDLE)
            self.curve.append({"train_loss": total.item() / max(int(targets), 1)})
            yield epoch

    def step(self, events: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Learns from one row of the timetable, and returns this worker's summed loss.

        The negatives are the drawn ones and the batch's other targets.
        """
        config, log = self._config, self._log
        lanes = np.flatnonzero(events != IDLE)
        events, mine = events[lanes], np.flatnonzero(lanes % self._workers == self._rank)
        batch = mine if config.worker_batch else np.arange(len(lanes))
        negatives = self._odds.searchsorted(np.sort(rng.random(config.negatives)) * self._odds[-1])
        items = np.concatenate([log.items[events], log.items[events + 1], negatives])
        rows, places = distinct(items, self._slots)
        inputs, targets, drawn = np.split(places, [len(lanes), 2 * len(lanes)])
        dropout = np.array([config.embedding_dropout, config.hidden_dropout], "f")[:, None, None]
        dice = rng.bit_generator.random_raw((2, len(lanes), config.units // 4 + 1))[:, mine]
        keep = (dice.view(np.uint16)[..., : config.units] >= dropout * 2**16) * (1 / (1 - dropout))
        outputs, carried = np.append(targets[batch], drawn), ~self._first[events[mine], None]
        gradient, loss = self.steps.gradient(
            Batch(rows, inputs[mine], outputs, batch.searchsorted(mine), lanes[mine], carried, keep)
        )
        self.steps.update(rows, self._summed(gradient))
        return loss

    def save(self, folder: Path) -> None:
        safetensors.torch.save_file(self._everything(), folder / "state.safetensors")
        (folder / "curve.json").write_text(json.dumps(self.curve))

    def load(self, folder: Path) -> None:
        saved = safetensors.torch.load_file(folder / "state.safetensors")
        for name, tensor in self._everything().items():
            tensor.copy_(saved[name])
        self.curve = json.loads((folder / "curve.json").read_text())

    def finish(self, out: Location) -> dict[str, float]:
        for file, tables in self._files().items():
            (out / file).write_arrays({name: table.cpu().numpy() for name, table in tables.items()})
        return dict(self._figures)

    def _files(self) -> dict[str, dict[str, Tensor]]:
        return {WEIGHTS: self.steps.weights, SQUARES: self.steps.squares}

    def _everything(self) -> dict[str, Tensor]:
        kinds = self.steps.weights, self.steps.squares, self.steps.speeds
        return {f"{name}/{n}": t for n, tables in enumerate(kinds) for name, t in tables.items()}

    def _summed(self, tensor: Tensor) -> Tensor:
        if self._exchange:
            self._exchange.add_up(tensor.view(-1).numpy())
        elif self._workers > 1:
            dist.all_reduce(tensor)
        return tensor
