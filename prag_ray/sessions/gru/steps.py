"""One step's gradient and update: by autograd on any device, or written out for a CPU."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from prag_ray.sessions.config import GruConfig
from prag_ray.sessions.gru import kernels
from prag_ray.sessions.gru.network import Gru4Rec, bpr_max


class Batch(NamedTuple):
    """One worker's share of a step."""

    rows: np.ndarray  # the items that any worker touches
    inputs: np.ndarray  # these and `outputs` are places in `rows`
    outputs: np.ndarray
    targets: np.ndarray  # places in `outputs`, whose others are the negatives
    lanes: np.ndarray
    carried: np.ndarray  # [n, 1]: whether a lane's session goes on
    keep: np.ndarray  # [2, n, units]: the dropout


class Steps:
    """A gradient is one flat tensor: of the batch's rows of `items`, then of the cell."""

    def __init__(self, model: Gru4Rec, config: GruConfig, lanes: int) -> None:
        self.weights: dict[str, Tensor] = model.state_dict()
        self.squares = {name: torch.zeros_like(w) for name, w in self.weights.items()}
        self.speeds = {name: torch.zeros_like(w) for name, w in self.weights.items()}
        self._model, self._state = model, model.items.new_zeros(lanes, config.units)
        self._loss = config.elu, config.regularisation
        self._rate = config.learning_rate, config.momentum
        self._size = config.worker_batch or config.batch_size

    def gradient(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """With the summed loss. The lanes' states move on."""
        model = self._model
        rows, inputs, outputs, targets, lanes, carried, keep = (
            torch.from_numpy(array).to(model.items.device) for array in batch
        )
        vectors = model.items[rows].requires_grad_()
        state = model(vectors[inputs], self._state[lanes] * carried, keep)
        self._state[lanes] = state.detach()[:, :-1]
        loss = bpr_max(state @ vectors[outputs].T, targets, *self._loss)
        parts = torch.autograd.grad(loss / self._size, [vectors, *model.parameters()])
        return torch.cat([part.ravel() for part in parts]), loss.detach()

    def update(self, rows: np.ndarray, gradient: Tensor) -> None:
        """Adagrad with momentum. Of `items`, only the `rows` change."""
        for name, weight in self.weights.items():
            chosen, width = (rows, weight.shape[1]) if name == "items" else (_ALL, weight.numel())
            own, gradient = gradient.tensor_split([len(chosen) * width])
            tables = [of[name].view(-1, width) for of in (self.weights, self.squares, self.speeds)]
            self._adagrad(tables, chosen, own.view(-1, width))

    def _adagrad(self, tables: list[Tensor], chosen: np.ndarray, gradient: Tensor) -> None:
        rows = torch.from_numpy(chosen).to(gradient.device)
        weight, squares, speed = touched = [table[rows] for table in tables]
        root = squares.addcmul_(gradient, gradient).add(kernels.EPSILON).sqrt_()
        weight.add_(speed.mul_(self._rate[1]).addcdiv_(gradient, root, value=-self._rate[0]))
        for table, values in zip(tables, touched, strict=True):
            table[rows] = values


class CpuSteps(Steps):
    def __init__(self, model: Gru4Rec, config: GruConfig, lanes: int) -> None:
        super().__init__(model, config, lanes)
        self._arrays = [
            [of[name].numpy() for of in (self.weights, self.squares, self.speeds)]
            for name in self.weights
        ]

    def gradient(self, batch: Batch) -> tuple[Tensor, Tensor]:
        items, w_in, w_own, b_in, b_own = (tables[0] for tables in self._arrays)
        states, (keep_in, keep_out) = self._state.numpy(), batch.keep
        inputs = items[batch.rows[batch.inputs], :-1] * keep_in
        outputs, before = items.take(batch.rows[batch.outputs], 0), states[batch.lanes]
        before *= batch.carried
        new, old = inputs @ w_in.T, before @ w_own.T
        new += b_in
        old += b_own
        state = np.ones((len(inputs), items.shape[1]), np.float32)
        states[batch.lanes] = state[:, :-1] = kernels.gates(new, old, before) * keep_out
        scores = state @ outputs.T
        loss = kernels.bpr_max(scores, batch.targets, *map(np.float32, self._loss))

        scale = np.float32(1 / self._size)
        kernels.gates_back(new, old, before, (scores @ outputs)[:, :-1] * keep_out * scale)
        of_cell = new.T @ inputs, old.T @ before, new.sum(0), old.sum(0)
        count = len(batch.rows) * items.shape[1]
        flat = np.zeros(count + sum(part.size for part in of_cell), np.float32)
        np.concatenate(of_cell, None, out=flat[count:])
        of_items = flat[:count].reshape(len(batch.rows), -1)
        kernels.add_rows(of_items, batch.inputs, new @ w_in * keep_in)
        kernels.add_rows(of_items, batch.outputs, scores.T @ (state * scale))
        return torch.from_numpy(flat), torch.tensor(loss)

    def update(self, rows: np.ndarray, gradient: Tensor) -> None:
        flat, rate = gradient.numpy(), tuple(map(np.float32, self._rate))
        for number, tables in enumerate(self._arrays):
            chosen, width = (_ALL, tables[0].size) if number else (rows, tables[0].shape[1])
            own, flat = flat[: len(chosen) * width], flat[len(chosen) * width :]
            shaped = (table.reshape(-1, width) for table in tables)
            kernels.adagrad(*shaped, chosen, own.reshape(-1, width), *rate)


_ALL = np.zeros(1, np.int64)  # the one row of a flattened table
