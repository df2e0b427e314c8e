"""Settings that every trained model has."""

from collections.abc import Sequence

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from prag_ray.data.config import Config


class Schedule(Config):
    batch_size: PositiveInt = 128  # over all workers, so their number does not change the result
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.0
    anneal: bool = False  # lower the rate in a straight line, to 0 after the last epoch
    epochs: PositiveInt = 20
    patience: PositiveInt = 2
    epoch_steps: PositiveInt = 5000  # on large data, an epoch is a sample of this many batches

    def has_stalled(self, losses: Sequence[float]) -> bool:
        """Whether none of the last `patience` validation losses was a gain."""
        earlier, last = losses[: -self.patience], losses[-self.patience :]
        return bool(earlier) and min(last) >= self.loss_to_beat(min(earlier))

    def loss_to_beat(self, best: float) -> float:
        return best
