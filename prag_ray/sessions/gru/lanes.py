"""Session-parallel batches: which event each lane reads at each step."""

import heapq

import numpy as np

from prag_ray.data.events.sessions import Sessions
from prag_ray.sessions.config import HISTORY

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
