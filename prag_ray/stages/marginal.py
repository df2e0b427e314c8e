"""The stage `marginal`, which chooses how much of the mean query to subtract."""

from collections.abc import Callable
from functools import partial

import numpy as np

from prag_ray.data.splits import VALID
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.retrieve.config import MarginalConfig
from prag_ray.retrieve.marginal import Marginal
from prag_ray.retrieve.strength import STRENGTHS, choose_strength, relevance_by_strength
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.carrying import keep_sample
from prag_ray.workspace.explainer import StoredRetriever
from prag_ray.workspace.snapshot import Snapshot

UNTUNED_STRENGTH = 0.5  # where there is no validation pair to choose by


def tune_marginal(run: Run) -> None:
    run.stage("marginal", partial(_choose_strength, run), "strength {strength:g}".format_map)


def _choose_strength(run: Run, reads: Snapshot, out: Location) -> Counts:
    config, seed = reads.settings.marginal, reads.settings.seed
    counts: Counts = {
        "strength": UNTUNED_STRENGTH if config.strength == "auto" else config.strength
    }
    if config.strength == "auto":
        valid = np.flatnonzero(reads.corpus.held_out(VALID))
        rows = np.sort(np.random.default_rng(seed).permutation(valid)[: config.tuning_pairs])
        worker = partial(_relevance, StoredRetriever.of(reads), config, seed, rows)
        shards, device = reads.corpus.shards_of(rows), reads.settings.compute.device
        reports = map_shards(run, "marginal", worker, shards, out, device)
        if pairs := [pair for report in reports for pair in report]:
            relevance = np.mean(pairs, axis=0)
            counts["strength"] = choose_strength(relevance, config.tolerance)
            counts["relevance"] = {
                f"{s:g}": r for s, r in zip(STRENGTHS, relevance.tolist(), strict=True)
            }
    (out / "strength.json").write_json(counts["strength"])
    if "drift" in run.workspace.stages["retriever"]["counts"] and (
        earlier := reads.earlier_with("marginal")
    ):
        keep_sample(earlier, reads, out)
    return counts


def _relevance(
    stored: StoredRetriever,
    config: MarginalConfig,
    seed: int,
    rows: np.ndarray,
    device: Device,
    threads: int,
) -> Callable[[int], list[list[float]]]:
    retriever, corpus = stored.load("train", device), stored.embeddings.corpus
    marginal = Marginal(retriever, config, seed)

    def work(shard: int) -> list[list[float]]:
        here = np.intersect1d(rows, corpus.rows(shard))
        users, items = corpus.user[here], corpus.item[here]
        queries = retriever.predict(users, items).queries
        passages = stored.embeddings.every_passage(shard, here)
        return relevance_by_strength(corpus, passages, here, queries, marginal.means(users, items))

    return work
