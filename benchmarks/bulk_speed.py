"""Every item for 530 users, beside the paper's reader: python benchmarks/bulk_speed.py DIR

The loop is only flan-t5-base in fp32, given one 125-token prompt at a time. `prag explain` starts
with nothing worded, runs every filter and check, and pays for its own start-up.
"""

import sys
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Rates, prag, scratch_copy

from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

READER = "google/flan-t5-base"
USERS, LOOP_PAIRS, PROMPT_TOKENS = 530, 50, 125


def main(folder: str) -> None:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    corpus, rates = Snapshot.complete(Workspace(folder)).corpus, Rates("pairs")
    tokenizer, reader = (
        AutoTokenizer.from_pretrained(READER),
        AutoModelForSeq2SeqLM.from_pretrained(READER),
    )
    rng = np.random.default_rng(0)
    starts = rng.integers(len(corpus.item) - 10, size=LOOP_PAIRS + 1)
    prompts = [
        f"What was great? {' '.join(corpus.texts(start + np.arange(10)))}" for start in starts
    ]

    def read(prompt: str) -> object:
        tokens = tokenizer(prompt, truncation=True, max_length=PROMPT_TOKENS, return_tensors="pt")
        return reader.generate(**tokens, min_new_tokens=5, max_new_tokens=25)

    read(prompts.pop())
    rates.time("the paper's reader", LOOP_PAIRS, lambda: list(map(read, prompts)))

    users = [corpus.users[code] for code in rng.permutation(len(corpus.users))[:USERS]]
    items = [corpus.items[code] for code in range(len(corpus.items))]
    pairs = pa.table(list(zip(*product(users, items), strict=True)), ["user", "item"])
    with scratch_copy(folder) as copy:
        pq.write_table(pairs, file := copy.parent / "pairs.parquet")
        command = ("explain", copy, "--pairs", file, "--to", copy.parent / "out")
        rates.time("prag explain, with start-up", len(pairs), lambda: prag(*command))


if __name__ == "__main__":
    main(sys.argv[1])
