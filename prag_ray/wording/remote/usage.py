"""What this process has spent on a remote reader."""

import threading
from collections import Counter

USAGE = ("requests", "prompt_tokens", "completion_tokens")

_spent, _lock = Counter[str](), threading.Lock()


def spend(prompt_tokens: int, completion_tokens: int) -> None:
    with _lock:
        _spent.update(dict(zip(USAGE, (1, prompt_tokens, completion_tokens), strict=True)))


def take_spent() -> dict[str, int]:
    """Since the last call."""
    with _lock:
        return {name: _spent.pop(name, 0) for name in USAGE}
