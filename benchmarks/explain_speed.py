"""Explaining the test pairs beside the paper's loop: python benchmarks/explain_speed.py DIR

Both use the workspace's models, with the check off. The loop takes one pair at a time in fp32,
with 52 retriever passes and ten passages in its prompt. Only `prag explain` pays for start-up.
"""

import sys

import numpy as np
from harness import Rates, prag, scratch_copy

from prag_ray.data.reviews.passages import readable
from prag_ray.data.splits import TEST
from prag_ray.encode.embeddings import vectors_of
from prag_ray.encode.encoder import unit
from prag_ray.retrieve.keywords import KeywordEstimator
from prag_ray.wording.language_model import LanguageModel
from prag_ray.wording.readers.reader import prompt
from prag_ray.workspace.explainer import StoredRetriever, StoredWordings
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

LOOP_PAIRS = 50


def main(folder: str) -> None:
    snapshot, rates, rng = (
        Snapshot.complete(Workspace(folder)),
        Rates("pairs"),
        np.random.default_rng(0),
    )
    corpus, settings, retriever = (
        snapshot.corpus,
        snapshot.settings,
        StoredRetriever.of(snapshot).load("evidence"),
    )
    estimator = KeywordEstimator(
        snapshot.folder("keywords"), settings.keywords, snapshot.embeddings.reviews.shape[1]
    )
    language = LanguageModel(settings.reader, StoredWordings.of(snapshot).adapter())
    tokenizer, reader = language.tokenizer, language.load()
    passages = [snapshot.embeddings.passages(shard) for shard in range(corpus.shards)]

    def explain(row: int) -> str:
        user, item = corpus.user[[row]], corpus.item[[row]]
        adjustment = retriever.predict(user, item).adjustments[0]
        query = retriever.predict(user, item).queries[0]
        others = rng.integers(len(corpus.users), size=(50, 1))
        mean = np.mean([retriever.predict(user, item, (o, item)).queries[0] for o in others], 0)
        shard = passages[corpus.shard_of(item)[0]]
        pool = shard.filter(corpus.item[shard["row"].to_numpy()] == item)
        top = pool.take(np.argsort(-vectors_of(pool) @ (query - mean))[:10])
        [keywords] = estimator.estimate(unit(query + vectors_of(top).sum(0))[None])
        evidence = [readable(quote) for quote in top["quote"].to_pylist()]
        text = prompt(
            settings.reader, "positive" if adjustment >= 0 else "negative", keywords, evidence
        )
        tokens = reader.generate(
            **tokenizer(text, return_tensors="pt"), min_new_tokens=5, max_new_tokens=25
        )
        return tokenizer.decode(tokens[0])

    tests = rng.permutation(np.flatnonzero(corpus.part == TEST))
    explain(tests[-1])
    rates.time("the paper's loop", LOOP_PAIRS, lambda: [explain(row) for row in tests[:LOOP_PAIRS]])
    with scratch_copy(folder) as copy:
        rates.time(
            "prag explain, with start-up",
            len(tests),
            lambda: prag("explain", copy, "--set", "check.enabled=false"),
        )


if __name__ == "__main__":
    main(sys.argv[1])
