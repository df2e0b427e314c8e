"""The tagger: MiniLM with a bundled adapter, whose vector of a clause tells what it is.

A clause is encoded once, to its `state`. Linear heads read all the rest from that. For other
languages, a multilingual encoder has been taught to give the state of the same clause in English.
"""

import json
import re
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit, softmax

from prag_ray.encode.config import Device, EncoderConfig
from prag_ray.encode.encoder import Encoder, unit
from prag_ray.encode.warm import warm

BASE = "sentence-transformers/all-MiniLM-L6-v2"
FOLDER = Path(__file__).with_name("weights")
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BRIDGE = Path(__file__).with_name("bridge")
HEADS, TOPICS = "heads.safetensors", "topics.json"
#: A `verdict` is on one thing about the item, and a `bare` one names nothing.
KINDS = ("verdict", "bare", "rival", "seller", "neutral")
DIMENSIONS = 384

_ASIDE = re.compile(r"^(?:for me|in my (?:opinion|experience)|imh?o),? (?=\w)", re.I)


class Tags(NamedTuple):
    kinds: np.ndarray  # the chance of each of `KINDS`
    praise: np.ndarray  # log odds
    alone: np.ndarray  # the chance that it is specific, and clear with no other sentence

    def chance(self, kind: str) -> np.ndarray:
        return self.kinds[:, KINDS.index(kind)]


def warm_tagger(device: Device, threads: int) -> Encoder:
    load = partial(Encoder, EncoderConfig(model=BASE), device, threads, FOLDER)
    return warm("tagger", (device, threads), load)


class Bridge(Encoder):
    """The tagger for all other languages."""

    def __init__(self, device: Device, threads: int) -> None:
        self._map = {n: array.astype(np.float32) for n, array in load_file(BRIDGE / HEADS).items()}
        super().__init__(EncoderConfig(model=MULTILINGUAL), device, threads, BRIDGE)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return unit(super().encode(texts) @ self._map["weight"].T + self._map["bias"])


class Taggers(NamedTuple):
    """Each loads when a text first needs it."""

    device: Device
    threads: int

    def of(self, language: str) -> Encoder:
        if language == "en":
            return warm_tagger(*self)
        return warm("bridge", tuple(self), partial(Bridge, *self))


def as_read(clauses: Sequence[str]) -> list[str]:
    """Whether a clause ends its sentence, or opens with "For me", must make no difference."""
    return [_ASIDE.sub("", clause).rstrip(" .!,") for clause in clauses]


def tags(states: np.ndarray) -> Tags:
    return Tags(
        softmax(_head("kind", states), axis=1),
        _head("praise", states)[:, 0],
        expit(_head("alone", states)[:, 0]),
    )


def meanings(states: np.ndarray) -> np.ndarray:
    """Nearly the vectors that MiniLM gives without the adapter."""
    return unit(_head("meaning", states))


def topic_scores(states: np.ndarray) -> np.ndarray:
    """A logit for each of `known_topics`, as if all were equally common."""
    return _head("topic", states)


@cache
def known_topics() -> list[str]:
    return json.loads((FOLDER / TOPICS).read_text(encoding="utf-8"))


def _head(name: str, states: np.ndarray) -> np.ndarray:
    heads = _heads()
    return states @ heads[f"{name}.weight"].T + heads[f"{name}.bias"]


@cache
def _heads() -> dict[str, np.ndarray]:
    return {name: array.astype(np.float32) for name, array in load_file(FOLDER / HEADS).items()}
