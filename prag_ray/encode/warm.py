"""Keeps the pretrained models that this process has loaded, for the next stage or version."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_kept: dict[str, tuple[object, Any]] = {}
_locks: dict[str, threading.Lock] = {}


def warm(role: str, key: object, load: Callable[[], T]) -> T:
    """One model is kept in each role. `key` is all that makes it what it is."""
    with _locks.setdefault(role, threading.Lock()):
        if role not in _kept or _kept[role][0] != key:
            _kept.pop(role, None)  # so that two are never held at once
            _kept[role] = key, load()
        return _kept[role][1]
