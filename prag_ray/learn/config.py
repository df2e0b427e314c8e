"""Settings that every trained model has."""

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
