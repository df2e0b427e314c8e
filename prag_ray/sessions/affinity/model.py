"""A session is the weighted mean of its items' unit vectors, and an item scores by its cosine."""

import numpy as np

from prag_ray.data.storage.location import Location
from prag_ray.data.storage.mapped import map_arrays
from prag_ray.learn.scores import Scores
from prag_ray.sessions.scorers.scorer import Basis
from prag_ray.sessions.scorers.table import Table

LATEST = 8  # events that are read
SHARPNESS = 12  # by which a cosine is multiplied


def affinity_file(folder: Location, fit: str) -> Location:
    return folder / f"affinity-{fit}.safetensors"


class Affinity:
    def __init__(self, file: Location, basis: Basis) -> None:
        arrays = map_arrays(file)
        self._weights = np.exp(arrays["places"])
        self.table = Table(lambda: _of_unit_length(arrays["items"]), basis, "affinity")

    def scores(self, latest: np.ndarray) -> Scores:
        """Log odds, up to a constant. `latest` runs from the newest event, and gets the least."""
        state = self._weights[: len(latest)] @ self.table.vectors[latest[:LATEST]]
        scores = self.table.scores(SHARPNESS * state / max(np.linalg.norm(state), np.float32(1e-9)))
        scores[latest] = -SHARPNESS
        return scores


def _of_unit_length(rows: np.ndarray) -> np.ndarray:
    rows = rows.copy()
    rows[:, :-1] /= np.linalg.norm(rows[:, :-1], axis=1, keepdims=True)
    return rows
