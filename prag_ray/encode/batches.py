"""Feeds texts to a network in batches of like length. It needs nothing but torch."""

import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

CHUNK = 4096  # texts that are tokenised, and sorted, together

_NO_MEMORY = re.compile("out of memory|_ALLOC_FAILED")  # torch's words, and cuBLAS's

#: One text's `input_ids`, and whatever else its tokenizer gives for each token.
Tokens = Mapping[str, Sequence[int]]


def by_length(
    run: Callable[[list[T]], Sequence[R]],
    inputs: Sequence[T],
    lengths: Sequence[int],
    batch_tokens: int,
) -> list[R]:
    """`run` over batches that pad to at most `batch_tokens`, in input order.

    Each time the device runs out of memory, the batches are halved.
    """
    order = sorted(range(len(inputs)), key=lambda i: -lengths[i])
    results: dict[int, R] = {}
    while (done := len(results)) < len(order):
        longest = max(1, lengths[order[done]])
        batch = order[done : done + max(1, batch_tokens // longest)]
        try:
            results.update(zip(batch, run([inputs[i] for i in batch]), strict=True))
        except RuntimeError as error:
            if not _NO_MEMORY.search(str(error)) or len(batch) == 1:
                raise
            batch_tokens = len(batch) // 2 * longest
    return [results[i] for i in range(len(inputs))]


def in_batches(run: Callable[[np.ndarray], Sequence[R]], count: int, size: int) -> list[R]:
    """`by_length` for inputs that cost the same. `run` is given their places."""
    return by_length(lambda places: run(np.array(places)), range(count), [1] * count, size)


def overlapped(
    tokenise: Callable[[list[S]], Sequence[T]],
    run: Callable[[list[T]], Sequence[R]],
    texts: Sequence[S],
    batch_tokens: int,
    length: Callable[[Any], int] = len,
) -> list[R]:
    """`by_length`, while a thread tokenises the texts that come next."""
    chunks = (list(texts[start : start + CHUNK]) for start in range(0, len(texts), CHUNK))
    with ThreadPoolExecutor(1) as ahead:
        return [
            result
            for tokens in ahead.map(tokenise, chunks)
            for result in by_length(run, tokens, list(map(length, tokens)), batch_tokens)
        ]


def through(
    model: Any,
    tokenizer: Any,
    texts: Sequence[str | tuple[str, str]],
    read: Callable[[Any, "Tensor"], Sequence[R]],
    batch_tokens: int,
    max_length: int | None = None,
) -> list[R]:
    """What `read` makes of a transformer's output and attention mask, for each text or pair."""
    import torch

    def tokenise(chunk: list[str | tuple[str, str]]) -> list[Tokens]:
        found = tokenizer(chunk, truncation=True, max_length=max_length)
        return [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]

    @torch.inference_mode()
    def run(rows: list[Tokens]) -> Sequence[R]:
        lengths = np.array([len(row["input_ids"]) for row in rows])
        mask, batch = np.arange(lengths.max()) < lengths[:, None], {}
        for name in rows[0]:
            values = np.full(mask.shape, tokenizer.pad_token_id if name == "input_ids" else 0)
            values[mask] = np.fromiter(chain.from_iterable(row[name] for row in rows), np.int64)
            batch[name] = torch.from_numpy(values).to(model.device)
        return read(model(**batch), batch["attention_mask"])

    return overlapped(tokenise, run, texts, batch_tokens, lambda row: len(row["input_ids"]))


def mean_state(output: Any, mask: "Tensor") -> list[np.ndarray]:
    states = output.last_hidden_state.float() * mask[..., None]
    return list((states.sum(1) / mask.sum(1, keepdim=True)).cpu().numpy())
