"""A trained retriever in numpy, as torch's overhead would be most of a request's time.

The pairs of one list share their user's reviews, so each distinct review is read once.
"""

import numpy as np
from numba import njit
from scipy.special import ndtr

from prag_ray.retrieve.histories import NO_ROW, Histories, Rows, gather
from prag_ray.retrieve.model import RetrieverModel

PAIRS = 32  # up to which it is the quicker


class QuickModel:
    """`RetrieverModel.forward` with `skip`, which the tests hold it to."""

    def __init__(self, model: RetrieverModel, histories: Histories, tie: str, heads: int) -> None:
        self._histories, self._tie, self._heads = histories, tie, heads
        self._weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
        self._layers = [f"layers.{n}." for n in range(len(model.layers))]
        self._turned = {
            name.removesuffix("weight"): np.ascontiguousarray(weight.T)
            for name, weight in self._weights.items()
            if name.removesuffix("weight") + "bias" in self._weights
        }

    def __call__(
        self, rows: Rows, items: np.ndarray, user_ids: np.ndarray, item_ids: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        own, present = self._weights, rows.tokens != NO_ROW
        centre, v_u, v_i = (
            own["centre"],
            own["users.weight"][user_ids],
            own["items.weight"][item_ids],
        )
        reviews, places = _distinct(self._histories.vectors, rows.tokens)
        reviews -= centre
        scale, width = len(centre) ** 0.5, v_u.shape[1]
        projected = reviews * scale
        if "project." in self._turned:
            projected = self._linear("project.", projected)
        states = projected[places] + own["roles.weight"][rows.roles] + (v_u + v_i)[:, None]
        flat = states.reshape(-1, width)
        for layer in self._layers:
            flat = self._encoded(layer, flat, present)
        states = flat.reshape(states.shape)

        of_state, of_user, of_item = own["attention.weight"].reshape(3, width)
        scores = (
            states @ of_state + (v_u @ of_user + v_i @ of_item + own["attention.bias"])[:, None]
        )
        scores = np.maximum(scores, 0) * present
        weights = scores / (scores.sum(1, keepdims=True) + 1e-6)
        query = self._mlp("query.", (weights[:, None] @ states)[:, 0]) / scale
        terms = *self._shrunken(rows, items), _weighted(reviews, places, weights)
        for gate, term in zip(own["gates"], terms, strict=True):
            query += gate * term

        factor = own["factors.weight"][item_ids if self._tie == "user" else user_ids]
        adjustment = (self._mlp("topics.", query) * factor).sum(1)
        offset = own["trust"] * (adjustment + self._linear("wide.", query)[:, 0])
        return centre + query, adjustment, offset

    def _shrunken(self, rows: Rows, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        histories, damping = self._histories, np.exp(self._weights["log_damping"])
        count = histories.items.counts[items, None].astype(np.float32)
        item_mean = gather(histories.item_means, items).numpy() - self._weights["centre"]
        shares = (rows.by_user != NO_ROW).astype(np.float32)
        shares /= shares.sum(1, keepdims=True) + damping[1]
        taste = _weighted(*_distinct(histories.vectors, rows.by_user), shares)
        taste -= _weighted(*_distinct(histories.item_means, rows.reviewed), shares)
        return item_mean * (count / (count + damping[0])), taste

    def _encoded(self, layer: str, states: np.ndarray, present: np.ndarray) -> np.ndarray:
        def added(inputs: np.ndarray, linear: str, norm: str) -> np.ndarray:
            parts = (f"{linear}bias", f"{norm}weight", f"{norm}bias")
            change = inputs @ self._turned[layer + linear]
            return _normed(states, change, *(self._weights[layer + part] for part in parts))

        mixed = _attended(self._linear(f"{layer}self_attn.in_proj_", states), present, self._heads)
        states = added(mixed, "self_attn.out_proj.", "norm1.")
        return added(np.maximum(self._linear(f"{layer}linear1.", states), 0), "linear2.", "norm2.")

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        outputs = inputs @ self._turned[name]
        outputs += self._weights[f"{name}bias"]
        return outputs

    def _mlp(self, name: str, inputs: np.ndarray) -> np.ndarray:
        hidden = self._linear(f"{name}0.", inputs)
        return self._linear(f"{name}2.", hidden * ndtr(hidden))


def _distinct(matrix: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows' vectors, and each row's place among them."""
    ordered = np.sort(rows, axis=None)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    return gather(matrix, distinct).numpy(), distinct.searchsorted(rows)


@njit(cache=True, fastmath=True)
def _weighted(vectors: np.ndarray, places: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = np.zeros((len(places), len(vectors)), np.float32)
    for pair in range(len(places)):
        for column in range(places.shape[1]):
            shares[pair, places[pair, column]] += weights[pair, column]
    return shares @ vectors


@njit(cache=True, fastmath=True)
def _attended(parts: np.ndarray, present: np.ndarray, heads: int) -> np.ndarray:
    """`parts` has each token's query, key and value. An absent token gets and gives nothing."""
    (pairs, tokens), width = present.shape, parts.shape[1] // 3
    size, mixed = width // heads, np.zeros((len(parts), width), np.float32)
    shares = np.empty((tokens, tokens), np.float32)
    for pair in range(pairs):
        own = parts[pair * tokens : (pair + 1) * tokens]
        for first in range(0, width, size):
            keys = own[:, width + first : width + first + size].copy()
            np.dot(own[:, first : first + size].copy(), keys.T, shares)
            for token in range(tokens):
                top, total = np.float32(-1e30), np.float32(1e-30)
                for other in range(tokens):
                    top = max(top, shares[token, other]) if present[pair, other] else top
                for other in range(tokens):
                    gap = (shares[token, other] - top) * np.float32(size**-0.5)
                    both = present[pair, token] and present[pair, other]
                    shares[token, other] = np.exp(gap) if both else np.float32(0)
                    total += shares[token, other]
                for other in range(tokens):
                    shares[token, other] /= total
            found = shares @ own[:, 2 * width + first : 2 * width + first + size].copy()
            for token in range(tokens):
                for unit in range(size):
                    mixed[pair * tokens + token, first + unit] = found[token, unit]
    return mixed


@njit(cache=True, fastmath=True)
def _normed(
    states: np.ndarray, change: np.ndarray, bias: np.ndarray, gain: np.ndarray, shift: np.ndarray
) -> np.ndarray:
    """The layer norm of `states + change + bias`, in the place of `change`."""
    width = len(bias)
    for token in range(len(states)):
        row, mean, spread = change[token], np.float32(0), np.float32(0)
        for unit in range(width):
            row[unit] += states[token, unit] + bias[unit]
            mean += row[unit]
        mean /= np.float32(width)
        for unit in range(width):
            spread += (row[unit] - mean) ** 2
        scale = np.float32((spread / width + 1e-5) ** -0.5)
        for unit in range(width):
            row[unit] = (row[unit] - mean) * scale * gain[unit] + shift[unit]
    return change
