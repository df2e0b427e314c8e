"""Which held-out sessions are replayed, and in which shards."""

from itertools import pairwise

import numpy as np

from prag_ray.data.events.sessions import EventLog, Sessions
from prag_ray.data.splits import TEST, TRAIN, VALID

SHARD_TARGETS = 2500
JURY_EVERY = 5  # one validation session in so many chooses the model, and tunes nothing


def validation(log: EventLog, targets: int) -> tuple[Sessions, Sessions]:
    """The latest validation sessions, over the training items: those that tune, and the jury."""
    known = log.counts(TRAIN) > 0
    valid = log.sessions(VALID).among(known)
    later = np.cumsum(valid.lengths()[::-1] - 1)[::-1] - valid.lengths() + 1
    valid = valid.where(later < targets)
    jury = np.arange(len(valid)) % JURY_EVERY == 0
    return valid.where(~jury), valid.where(jury)


def tests(log: EventLog, targets: int) -> Sessions:
    """The test sessions or, where they have more targets, an even sample with about so many."""
    every = log.sessions(TEST)
    share = min(targets / max(len(every.items) - len(every), 1), 1)
    return every.where(np.diff(np.ceil(np.arange(len(every) + 1) * share)) > 0)


def in_shards(sessions: Sessions) -> list[Sessions]:
    """Runs of sessions with about `SHARD_TARGETS` targets."""
    targets = sessions.lengths() - 1
    shards = (np.cumsum(targets) - targets) // SHARD_TARGETS
    cuts = [*np.unique(shards, return_index=True)[1].tolist(), len(sessions)]
    return [sessions.span(*bounds) for bounds in pairwise(cuts)]
