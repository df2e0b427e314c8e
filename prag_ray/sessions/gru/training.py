"""Trains GRU4Rec on session-parallel batches, with Adagrad on the rows that a step touches.

Every worker knows every lane and draws the same negatives, so all touch the same rows. Their
gradients then add up as dense tensors, on any backend, to what one worker would compute.
"""

import heapq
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
from prag_ray.learn.loop import Progress, place_among_workers
from prag_ray.sessions.config import HISTORY, GruConfig
from prag_ray.sessions.gru.network import Gru4Rec
from prag_ray.sessions.scorers.gru4rec import WEIGHTS

IDLE = -1


def in_stretches(log: Sessions, lanes: int) -> Sessions:
    """Cuts a session that is longer than a lane's share of the epoch, as the others would idle.

    Each stretch begins with the last event of the one before, so every target is kept.
    """
    steps = np.maximum(log.lengths() - 1, 0)
    most = max(HISTORY, -(-int(steps.sum()) // lanes))
    places = np.arange(len(log.items)) - log.starts[owners := log.owners()]
    joints = np.flatnonzero((places > 0) & (places % most == 0) & (places < steps[owners]))
    starts = np.append(
        log.starts + joints.searchsorted(log.starts), joints + 1 + np.arange(len(joints))
    )
    return Sessions.of(np.diff(np.sort(starts)), np.insert(log.items, joints, log.items[joints]))


def timetable(log: Sessions, lanes: int) -> np.ndarray:
    """The event that each lane reads at each step. A free lane takes the oldest waiting session."""
    free, places = [(0, lane) for lane in range(lanes)], np.empty(len(log), np.int64)
    for session, steps in enumerate(np.maximum(log.lengths() - 1, 0).tolist()):
        step, lane = free[0]
        places[session] = step * lanes + lane
        heapq.heapreplace(free, (step + steps, lane))
    inputs, table = log.targets() - 1, np.full(max(free)[0] * lanes, IDLE)
    owners = log.owners()[inputs]
    table[places[owners] + (inputs - log.starts[owners]) * lanes] = inputs
    return table.reshape(-1, lanes)


class GruTraining:
    def __init__(
        self, log: Sessions, items: int, config: GruConfig, seed: int, device: str
    ) -> None:
        torch.manual_seed(seed)
        self.model = Gru4Rec(items, config).to(device)
        self.curve: list[dict[str, float]] = [{}]
        counts, self._events = np.bincount(log.items, minlength=items), len(log.items)
        log = in_stretches(log, config.batch_size)
        self.timetable = timetable(log, config.batch_size)
        self._log, self._config, self._seed, self._device = log, config, seed, device
        self._rank, self._workers = place_among_workers()
        self._first = np.isin(np.arange(len(log.items)), log.starts)
        self._odds = np.cumsum((counts > 0) * counts**config.sampling_power)
        self._weights: dict[str, Tensor] = self.model.state_dict()
        self._squares = {name: torch.zeros_like(w) for name, w in self._weights.items()}
        self._speeds = {name: torch.zeros_like(w) for name, w in self._weights.items()}
        self._state = torch.zeros(config.batch_size, config.units, device=device)

    @property
    def best_epoch(self) -> int:
        return len(self.curve) - 1

    def epochs(self, progress: Progress = lambda *_: None) -> Iterator[int]:
        while (epoch := len(self.curve)) <= self._config.epochs:
            rng, total = (
                np.random.default_rng([self._seed, epoch]),
                torch.zeros(()).to(self._device),
            )
            for number, events in enumerate(self.timetable, 1):
                total += self.step(events, rng)
                progress(epoch, number, len(self.timetable))
            if not self._summed(total).isfinite():
                raise UserError("Training diverged. Lower gru4rec.learning_rate.")
            self.curve.append({"train_loss": total.item() / max(len(self._log.targets()), 1)})
            yield epoch

    def step(self, events: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Learns from one row of the timetable, and returns this worker's summed loss."""
        config, log = self._config, self._log
        lanes = np.flatnonzero(events != IDLE)
        events, mine = events[lanes], np.flatnonzero(lanes % self._workers == self._rank)
        negatives = self._odds.searchsorted(np.sort(rng.random(config.negatives)) * self._odds[-1])
        dropout = np.array([config.embedding_dropout, config.hidden_dropout], "f")[:, None, None]
        keep = (rng.random((2, len(lanes), config.units), "f") >= dropout) / (1 - dropout)
        items = np.concatenate([log.items[events], log.items[events + 1], negatives])
        used, rows, places, lane, target, carried, keep = (
            torch.from_numpy(array).to(self._device)
            for array in (
                items,
                *np.unique(items, return_inverse=True),
                lanes[mine],
                mine,
                ~self._first[events[mine], None],
                keep[:, mine],
            )
        )

        vectors = self.model.items.index_select(0, used)
        inputs, outputs = (part.requires_grad_() for part in vectors.tensor_split([len(lanes)]))
        loss, state = self.model(inputs[target], self._state[lane] * carried, outputs, target, keep)
        self._state[lane] = state.detach()
        dense = dict(self.model.named_parameters())
        *gradients, of_inputs, of_outputs = torch.autograd.grad(
            loss / config.batch_size, [*dense.values(), inputs, outputs]
        )
        for name, gradient in zip(dense, gradients, strict=True):
            self._adagrad(*self._tensors(name), self._summed(gradient))
        gradient = vectors.new_zeros(len(rows), vectors.shape[1])
        gradient.index_add_(0, places, torch.cat([of_inputs, of_outputs]))
        self.update_items(rows, self._summed(gradient))
        return loss.detach()

    def update_items(self, rows: Tensor, gradient: Tensor) -> None:
        touched = [table.index_select(0, rows) for table in self._tensors("items")]
        self._adagrad(touched[0], touched[1], touched[2], gradient)
        for table, values in zip(self._tensors("items"), touched, strict=True):
            table.index_copy_(0, rows, values)

    def save(self, folder: Path) -> None:
        safetensors.torch.save_file(self._everything(), folder / "state.safetensors")
        (folder / "curve.json").write_text(json.dumps(self.curve))

    def load(self, folder: Path) -> None:
        saved = safetensors.torch.load_file(folder / "state.safetensors")
        for name, tensor in self._everything().items():
            tensor.copy_(saved[name])
        self.curve = json.loads((folder / "curve.json").read_text())

    def finish(self, out: Location) -> dict[str, float]:
        weights = {name: weight.cpu() for name, weight in self._weights.items()}
        (out / WEIGHTS).write_bytes(safetensors.torch.save(weights))
        return {"events": self._events}

    def _adagrad(self, weight: Tensor, squares: Tensor, speed: Tensor, gradient: Tensor) -> None:
        root = squares.addcmul_(gradient, gradient).add(1e-6).sqrt_()
        speed.mul_(self._config.momentum).addcdiv_(
            gradient, root, value=-self._config.learning_rate
        )
        weight.add_(speed)

    def _tensors(self, name: str) -> tuple[Tensor, Tensor, Tensor]:
        return self._weights[name], self._squares[name], self._speeds[name]

    def _everything(self) -> dict[str, Tensor]:
        return {
            f"{name}/{n}": t for name in self._weights for n, t in enumerate(self._tensors(name))
        }

    def _summed(self, tensor: Tensor) -> Tensor:
        if self._workers > 1:
            dist.all_reduce(tensor)
        return tensor
