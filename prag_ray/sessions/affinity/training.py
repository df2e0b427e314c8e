"""A sampled softmax over the items that are new to a session, with Adam on the touched rows.

Every other epoch reads the sessions backwards, as what else is seen has little order.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from prag_ray.data.events.sessions import Sessions
from prag_ray.sessions.affinity.model import LATEST, SHARPNESS

UNITS, BATCH, NEGATIVES = 96, 1024, 2048
RATE, DROPOUT = 0.03, 0.15
LEAST_STEPS = 40  # in an epoch, for which a small log gets smaller batches


class AffinityTraining:
    def __init__(self, items: int, seed: int) -> None:
        self._draws = torch.Generator().manual_seed(seed)
        self._items = torch.randn(items, UNITS + 1, generator=self._draws) * 0.05
        self._places = (-0.3 * torch.arange(LATEST)).requires_grad_()
        self._of_places = torch.optim.Adam([self._places], 0.01)
        self._means, self._squares = torch.zeros_like(self._items), torch.zeros_like(self._items)
        self._steps = 0

    @property
    def weights(self) -> dict[str, Tensor]:
        """`items` has each vector, then its bias. `places` are log weights, from the newest."""
        return {"items": self._items, "places": self._places}

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: weight.detach().numpy() for name, weight in self.weights.items()}

    def fit(self, log: Sessions, epochs: int, rate: float = RATE) -> None:
        backwards = Sessions.of(log.lengths()[::-1], log.items[::-1])
        for epoch in range(epochs):
            sessions = backwards if (epochs - epoch) % 2 == 0 else log
            targets = torch.from_numpy(sessions.targets())
            starts = torch.from_numpy(sessions.starts[sessions.owners()])
            items = torch.from_numpy(sessions.items).long()
            size = min(BATCH, len(targets) // LEAST_STEPS + 1)
            batches = targets[torch.randperm(len(targets), generator=self._draws)].split(size)
            for number, events in enumerate(batches):
                before = events[:, None] - 1 - torch.arange(LATEST)
                seen = torch.where(before >= starts[events, None], items[before.clamp(min=0)], -1)
                new = (seen != items[events, None]).all(1)
                left = 1 - (epoch + number / len(batches)) / epochs
                if new.any():
                    self._step(seen[new], items[events][new], rate * min(1, 2 * left))

    def _step(self, seen: Tensor, targets: Tensor, rate: float) -> None:
        count = len(self._items)
        negatives = torch.randint(count, (min(NEGATIVES, count),), generator=self._draws)
        given = seen >= 0
        ids, places = torch.unique(
            torch.cat([seen[given], targets, negatives]), return_inverse=True
        )
        rows = self._items[ids].requires_grad_()
        sizes = [int(given.sum()), len(targets), len(negatives)]
        theirs, right, wrong = (
            functional.normalize(rows[:, :-1]).index_select(0, places).split(sizes)
        )
        _, right_biases, wrong_biases = rows[:, -1].index_select(0, places).split(sizes)

        weighted = theirs * (self._places.exp() * given)[given][:, None]
        states = torch.zeros(len(seen), UNITS).index_add(0, given.nonzero()[:, 0], weighted)
        kept = torch.rand(states.shape, generator=self._draws) >= DROPOUT
        states = functional.normalize(states) * kept * (SHARPNESS / (1 - DROPOUT))
        own = (states * right).sum(1) + right_biases
        others = torch.addmm(wrong_biases, states, wrong.T).logsumexp(1)
        unsampled = np.log(count / len(negatives)) * 2 / 3
        self._of_places.zero_grad()
        functional.softplus(others + unsampled - own).mean().backward()
        self._of_places.step()

        self._steps += 1
        assert rows.grad is not None
        means = self._means[ids].lerp_(rows.grad, 0.1)
        squares = self._squares[ids].lerp_(rows.grad.square(), 0.001)
        self._means[ids], self._squares[ids] = means, squares
        root = (squares / (1 - 0.999**self._steps)).sqrt_().add_(1e-8)
        self._items[ids] = rows.detach().addcdiv_(means, root, value=-rate)
