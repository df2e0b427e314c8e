"""The stage `evaluate`: each shard gives sums, and the driver divides them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from prag_ray.data.location import Location
from prag_ray.data.splits import SPLITS, TEST, VALID
from prag_ray.encode.config import Device
from prag_ray.metrics.retrieval import DAMPINGS, shrunken, squared_distance
from prag_ray.pipeline.parts import Parts
from prag_ray.pipeline.run import Counts, Run


def evaluate(run: Run) -> None:
    run.stage("evaluate", partial(_evaluate, run), _summary)


def _evaluate(run: Run, out: Location) -> Counts:
    from prag_ray.pipeline.shards import map_shards

    parts = run.parts
    split = TEST if (parts.catalogue.part == TEST).any() else VALID
    metrics: Counts = {}
    if pairs := int((parts.catalogue.part == split).sum()):
        worker, shards = partial(_scorer, parts, split), range(parts.catalogue.shards)
        reports = map_shards(run, "evaluate", worker, shards, out, run.settings.compute.device)
        sums = {name: np.sum([report[name] for report in reports], 0) for name in reports[0]}
        damping = int(sums["item_mean_valid"].argmin())  # the baseline is tuned too
        metrics["split"], metrics["pairs"] = SPLITS[split], pairs
        metrics["rating"] = {
            "rmse": (sums["rating"] / pairs) ** 0.5,
            "rmse_biases": (sums["biases"] / pairs) ** 0.5,
        }
        metrics["query"] = {
            "distance": sums["query"] / pairs,
            "distance_item_mean": sums["item_mean"][damping] / pairs,
            "item_mean_damping": DAMPINGS[damping],
        }
    kinds = run.workspace.stages["explain"]["counts"]
    if kinds["pairs"]:
        metrics["explanations"] = {
            "coverage": 1 - kinds["none"] / kinds["pairs"],
            "generated": kinds["generated"] / kinds["pairs"],
        }
    (out / "metrics.json").write_json(metrics)
    run.tracker.log("", metrics)
    return metrics


def _scorer(
    parts: Parts, split: int, device: Device, threads: int
) -> Callable[[int], dict[str, Any]]:
    catalogue, retriever = parts.catalogue, parts.retriever("train", device)
    histories, centre = retriever.histories, retriever.histories.centre()

    def item_mean(rows: np.ndarray) -> list[float]:
        items, targets = catalogue.item[rows], histories.vectors[rows].astype(np.float32)
        means, counts = histories.item_means[items], histories.items.counts[items]
        return [
            squared_distance(shrunken(means, counts, centre, d), targets).sum() for d in DAMPINGS
        ]

    def work(shard: int) -> dict[str, Any]:
        every = catalogue.rows(shard)
        rows, valid = (every[catalogue.part[every] == part] for part in (split, VALID))
        users, items, ratings = catalogue.user[rows], catalogue.item[rows], catalogue.rating[rows]
        predicted = retriever.predict(users, items)
        biases = histories.biases.predict(users, items).clip(*catalogue.scale)
        return {
            "rating": np.square(predicted.ratings - ratings).sum(),
            "biases": np.square(biases - ratings).sum(),
            "query": float(squared_distance(predicted.queries, histories.vectors[rows]).sum()),
            "item_mean": item_mean(rows),
            "item_mean_valid": item_mean(valid),
        }

    return work


def _summary(metrics: Counts) -> str:
    if "rating" not in metrics:
        return "no review could be held out, so there is nothing to score"
    text = (
        "on {split}: RMSE {rating[rmse]:.4f} (biases {rating[rmse_biases]:.4f}), query distance "
        "{query[distance]:.4f} (item mean {query[distance_item_mean]:.4f})"
    )
    if "explanations" in metrics:
        text += ", coverage {explanations[coverage]:.1%}"
    return text.format_map(metrics)
