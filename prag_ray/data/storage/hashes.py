"""Hashes that are the same in every process and release."""

import hashlib
import json
from typing import Any


def digest(*parts: Any) -> str:
    """A short, stable hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def hash64(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def of_bytes(*buffers: Any) -> str:
    total = hashlib.sha256()
    for buffer in buffers:
        total.update(buffer)
    return total.hexdigest()[:16]
