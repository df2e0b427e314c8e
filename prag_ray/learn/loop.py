"""Minibatch training with early stopping. It resumes exactly from the end of any epoch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import safetensors.torch
import torch
import torch.distributed as dist
from torch import Tensor, nn

from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.learn.config import Schedule

VALID_EXAMPLES = 20_000

#: Told the epoch, the step and the steps.
Progress = Callable[[int, int, int], None]


class Lesson(Protocol):
    """A model with its numbered examples."""

    model: nn.Module
    train: np.ndarray
    valid: np.ndarray

    def batch(self, examples: np.ndarray) -> dict[str, Tensor]: ...

    def losses(self, model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Each example's losses, by name. Their sum is minimised."""

    def save(self, out: Location) -> dict[str, float]:
        """Writes the trained model, and returns figures worth recording."""


class Training(Protocol):
    """What Ray Train runs in each worker. `curve` has a point for each epoch, from 0."""

    curve: list[dict[str, float]]

    @property
    def best_epoch(self) -> int: ...

    def epochs(self, progress: Progress) -> Iterator[int]: ...

    def save(self, folder: Path) -> None: ...

    def load(self, folder: Path) -> None: ...

    def finish(self, out: Location) -> dict[str, float]: ...


def place_among_workers() -> tuple[int, int]:
    """This worker's rank, and the number of workers."""
    return (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)


class Loop:
    """One worker's share of training. `wrap` makes the model average gradients over workers."""

    def __init__(
        self,
        lesson: Lesson,
        schedule: Schedule,
        seed: int,
        wrap: Callable[[nn.Module], nn.Module] = lambda model: model,
    ) -> None:
        self.curve: list[dict[str, float]] = []
        self._lesson, self._schedule, self._seed = lesson, schedule, seed
        self._rank, self._workers = place_among_workers()
        self._wrapped = wrap(lesson.model)
        self._device = next(lesson.model.parameters()).device
        self._weights = {n: p for n, p in lesson.model.named_parameters() if p.requires_grad}
        self._optimizer = torch.optim.AdamW(
            self._weights.values(),
            schedule.learning_rate,
            weight_decay=schedule.weight_decay,
            fused=True,
        )
        self._best: dict[str, Tensor] = {}

    @property
    def best_epoch(self) -> int:
        """The epoch with the least validation loss; without validation examples, the last."""
        if not len(self._lesson.valid):
            return len(self.curve) - 1
        return int(np.argmin([point["valid_loss"] for point in self.curve]))

    def epochs(self, progress: Progress = lambda *_: None) -> Iterator[int]:
        """Yields after each epoch, and leaves the best weights in the model.

        Epoch 0 is the untrained model.
        """
        if not self.curve:
            self._finish_epoch({})
        while (epoch := len(self.curve)) <= self._schedule.epochs and not self._has_stalled():
            self._finish_epoch({"train_loss": self._train(epoch, progress)})
            yield epoch
        self._lesson.model.load_state_dict(self._best, strict=False)

    def save(self, folder: Path) -> None:
        tensors = {f"best/{name}": weight for name, weight in self._best.items()}
        tensors |= {f"now/{name}": weight.detach() for name, weight in self._weights.items()}
        for index, state in self._optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        safetensors.torch.save_file(tensors, folder / "state.safetensors")
        (folder / "curve.json").write_text(json.dumps(self.curve))

    def load(self, folder: Path) -> None:
        groups: dict[str, dict[str, Any]] = {}
        for key, tensor in safetensors.torch.load_file(folder / "state.safetensors").items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor.clone()
        self._best = groups.pop("best")
        self._lesson.model.load_state_dict(groups.pop("now"), strict=False)
        state = {int(index): values for index, values in groups.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": state})
        self.curve = json.loads((folder / "curve.json").read_text())

    def finish(self, out: Location) -> dict[str, float]:
        return self._lesson.save(out)

    def _has_stalled(self) -> bool:
        return self._schedule.has_stalled(
            [point["valid_loss"] for point in self.curve if "valid_loss" in point]
        )

    def _train(self, epoch: int, progress: Progress) -> float:
        size = self._schedule.batch_size
        order = np.random.default_rng([self._seed, epoch]).permutation(self._lesson.train)
        order = order[: size * self._schedule.epoch_steps]
        torch.manual_seed(hash((self._seed, epoch, self._rank)) % 2**32)
        self._wrapped.train()
        total = torch.zeros((), device=self._device)
        for step, start in enumerate(steps := range(0, len(order), size), 1):
            examples = order[start : start + size]
            mine = examples[self._rank :: self._workers]
            # A worker without examples must still take the step: it borrows one, at no weight.
            losses = self._losses(self._wrapped, mine if len(mine) else examples[:1])
            loss = torch.stack(list(losses.values())).sum() * bool(len(mine))
            (loss * self._workers / len(examples)).backward()
            nn.utils.clip_grad_norm_(self._weights.values(), 1.0)
            if self._schedule.anneal:
                left = 1 - (epoch - 1 + (step - 1) / len(steps)) / self._schedule.epochs
                self._optimizer.param_groups[0]["lr"] = self._schedule.learning_rate * left
            self._optimizer.step()
            self._optimizer.zero_grad()
            total += loss.detach()
            progress(epoch, step, len(steps))
        return self._over_workers(total) / max(len(order), 1)

    @torch.no_grad()
    def _finish_epoch(self, point: dict[str, float]) -> None:
        model = self._lesson.model.eval()
        examples = np.random.default_rng(self._seed).permutation(self._lesson.valid)
        examples, size = examples[:VALID_EXAMPLES], self._schedule.batch_size
        sums: dict[str, Tensor] = {}
        for start in range(0, len(examples), size):
            mine = examples[start : start + size][self._rank :: self._workers]
            for name, loss in self._losses(model, mine if len(mine) else examples[:1]).items():
                sums[name] = sums.get(name, 0) + loss.sum() * bool(len(mine))
        means = {f"valid_{n}": self._over_workers(s) / len(examples) for n, s in sums.items()}
        if means:
            point = point | means | {"valid_loss": sum(means.values())}
        if not np.isfinite(list(point.values())).all():
            raise UserError("Training diverged. Lower the model's learning_rate.")
        self.curve.append(point)
        if self.best_epoch == len(self.curve) - 1:
            self._best = {name: weight.detach().clone() for name, weight in self._weights.items()}

    def _losses(self, model: nn.Module, examples: np.ndarray) -> dict[str, Tensor]:
        batch = {name: t.to(self._device) for name, t in self._lesson.batch(examples).items()}
        return self._lesson.losses(model, batch)

    def _over_workers(self, value: Tensor) -> float:
        if self._workers > 1:
            dist.all_reduce(value)
        return value.item()
