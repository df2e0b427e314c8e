"""A session is the weighted mean of its items' unit vectors, and an item scores by its cosine."""

import numpy as np

from prag_ray.data.storage.location import Location
from prag_ray.sessions.scorers.table import Table

LATEST = 8  # events that are read
SHARPNESS = 12  # by which a cosine is multiplied


def affinity_file(folder: Location, fit: str) -> Location:
    return folder / f"affinity-{fit}.safetensors"


class Affinity:
    def __init__(self, file: Location, counts: np.ndarray) -> None:
        arrays = file.read_arrays()
        rows, self._weights = arrays["items"].copy(), np.exp(arrays["places"])
        rows[:, :-1] /= np.linalg.norm(rows[:, :-1], axis=1, keepdims=True)
        self._table = Table(rows, counts)
        self.directions = self._table.vectors

    def scores(self, latest: np.ndarray) -> np.ndarray:
        """Log odds, up to a constant. `latest` runs from the newest event, and gets the least."""
        state = self._weights[: len(latest)] @ self.directions[latest[:LATEST]]
        scores = self._table.scores(
            SHARPNESS * state / max(np.linalg.norm(state), np.float32(1e-9))
        )
        scores[latest] = -SHARPNESS
        return scores
