"""What lies between a step's matrix products, each in one pass over memory."""

from typing import Any

import numpy as np
from numba import njit

EPSILON = 1e-6  # under Adagrad's root

_F = np.float32
_FAST: dict[str, Any] = {"cache": True, "fastmath": True, "error_model": "numpy"}


@njit(inline="always", **_FAST)
def _exp(x: np.float32) -> np.float32:
    """Within 1e-6 of itself, from e^±60 inwards. The library's own cannot be vectorised."""
    halvings = min(max(x, _F(-60)), _F(60)) * _F(1.442695041)
    whole = np.floor(halvings + _F(0.5))
    r = (halvings - whole) * _F(0.693147181)
    tail = _F(1 / 24) + r * (_F(1 / 120) + r * _F(1 / 720))
    series = _F(1) + r * (_F(1) + r * (_F(1 / 2) + r * (_F(1 / 6) + r * tail)))
    return series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)


@njit(**_FAST)
def bpr_max(scores: np.ndarray, targets: np.ndarray, elu: np.float32, penalty: np.float32) -> float:
    """`network.bpr_max`, which leaves the gradient in `scores`."""
    columns, loss = scores.shape[1], 0.0
    slope, odds, wins = np.empty(columns, _F), np.empty(columns, _F), np.empty(columns, _F)
    for row in range(len(scores)):
        r, own = scores[row], targets[row]
        for j in range(columns):
            below = elu * _exp(r[j])
            slope[j] = _F(1) if r[j] > 0 else below
            r[j] = r[j] if r[j] > 0 else below - elu
        positive, r[own] = r[own], -elu
        top = _F(_greatest(r, elu))
        for j in range(columns):
            odds[j] = _exp(r[j] - top)
        odds[own], lead = 0, _exp(top - positive)
        total, chance, size = _F(1e-24), _F(0), _F(0)
        for j in range(columns):
            wins[j] = _F(1) / (_F(1) + odds[j] * lead)
            total += odds[j]
            chance += odds[j] * wins[j]
            size += odds[j] * r[j] * r[j]
        chance, size, pushed = chance / total + _F(1e-24), size / total, _F(0)
        each, rest, share = _F(1) / total, _F(1) - penalty * size, _F(1) / chance
        for j in range(columns):
            s = odds[j] * each
            push = s * wins[j] * wins[j] * share
            pushed += push
            r[j] = (s * (rest + penalty * r[j] * (r[j] + _F(2))) - push) * slope[j]
        r[own] = (pushed - 1) * slope[own]
        loss += penalty * size - np.log(chance)
    return loss


@njit(inline="always", **_FAST)
def _greatest(values: np.ndarray, least: np.float32) -> np.float32:
    """Floats that are not negative sort as their bits do, whose maximum can be vectorised."""
    top = np.int32(0)
    for j in range(len(values)):
        top = max(top, _F(values[j] + least).view(np.int32))
    return np.int32(top).view(np.float32) - least


@njit(**_FAST)
def adagrad(
    weights: np.ndarray,
    squares: np.ndarray,
    speeds: np.ndarray,
    rows: np.ndarray,
    gradient: np.ndarray,
    rate: np.float32,
    momentum: np.float32,
) -> None:
    """With momentum, on the given rows."""
    for place, row in enumerate(rows):
        weight, square, speed, g = weights[row], squares[row], speeds[row], gradient[place]
        for j in range(len(g)):
            square[j] += g[j] * g[j]
            speed[j] = momentum * speed[j] - rate * g[j] / np.sqrt(square[j] + _F(EPSILON))
            weight[j] += speed[j]


@njit(**_FAST)
def gates(new: np.ndarray, old: np.ndarray, state: np.ndarray) -> np.ndarray:
    """The GRU's next state, from the products of its input and of its `state`, with their biases.

    It leaves the reset gate, the update gate and the proposal in `new`.
    """
    units, result = state.shape[1], np.empty_like(state)
    for row in range(len(state)):
        a, b, before, after = new[row], old[row], state[row], result[row]
        for j in range(2 * units):
            a[j] = _F(1) / (_F(1) + _exp(-a[j] - b[j]))
        reset, stay, proposal, own = a[:units], a[units:], a[2 * units :], b[2 * units :]
        for j in range(units):
            proposal[j] = _F(2) / (_F(1) + _exp(_F(-2) * (proposal[j] + reset[j] * own[j]))) - _F(1)
        for j in range(units):
            after[j] = proposal[j] + stay[j] * (before[j] - proposal[j])
    return result


@njit(**_FAST)
def gates_back(new: np.ndarray, old: np.ndarray, state: np.ndarray, outer: np.ndarray) -> None:
    """After `gates`, and given its result's gradient, leaves theirs in `new` and `old`."""
    units = state.shape[1]
    for row in range(len(state)):
        a, b, before, g = new[row], old[row], state[row], outer[row]
        reset, stay, proposal, own = a[:units], a[units:], a[2 * units :], b[2 * units :]
        for j in range(units):
            r, z, n = reset[j], stay[j], proposal[j]
            inner = g[j] * (_F(1) - z) * (_F(1) - n * n)
            reset[j] = inner * own[j] * r * (_F(1) - r)
            stay[j] = g[j] * (before[j] - n) * z * (_F(1) - z)
            proposal[j], own[j] = inner, inner * r
        for j in range(2 * units):
            b[j] = a[j]


@njit(cache=True)
def distinct(items: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item once, and the place of each among those. `slots` is −1 for all, and stays so."""
    found, places, size = np.empty(len(items), np.int64), np.empty(len(items), np.int64), 0
    for place, item in enumerate(items):
        if slots[item] < 0:
            slots[item], found[size] = size, item
            size += 1
        places[place] = slots[item]
    slots[found[:size]] = -1
    return found[:size], places


@njit(**_FAST)
def add_rows(totals: np.ndarray, places: np.ndarray, rows: np.ndarray) -> None:
    for row, place in enumerate(places):
        total, added = totals[place], rows[row]
        for j in range(len(added)):
            total[j] += added[j]
