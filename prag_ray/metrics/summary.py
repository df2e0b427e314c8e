"""From the scored records of every system to the figures of `metrics.json`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from prag_ray.metrics.intervals import bounded, mean_interval
from prag_ray.metrics.scorer import CONTROLS, Record
from prag_ray.metrics.texts import feature_use, variety


def summarise(records: Sequence[Record], seed: int) -> dict[str, Any]:
    """A record has `system`, `row`, `user`, `text`, `feature`, `relevance`, and maybe `entailed`.

    Controls are scored on the pairs that got an explanation, so that all columns compare.
    """
    systems: dict[str, dict[int, Record]] = {}
    for record in records:
        systems.setdefault(record["system"], {})[record["row"]] = record
    if not (ours := systems.get("prag")):
        return {"explanations": {}}
    features = {record["feature"] for record in ours.values() if record["feature"]}
    figures = _figures([*ours.values()], features)
    for kind in ("generated", "quoted"):
        figures |= _entail([r for r in ours.values() if r["kind"] == kind], f"entail_{kind}")
    if shuffled := systems.get("shuffled"):
        users = [ours[row]["user"] for row in shuffled]
        for name, key in (("personal_lift", "relevance"), ("topic_lift", "raised")):
            if gains := [ours[row][key] - r[key] for row, r in shuffled.items() if key in r]:
                figures |= bounded(name, mean_interval(gains, users, seed))
    controls = {
        name: _figures([*systems[name].values()], features) for name in CONTROLS if name in systems
    }
    return {"explanations": figures, "controls": controls}


def _figures(records: list[Record], features: set[str]) -> dict[str, float]:
    texts = [record["text"] for record in records]
    return {
        "n": len(texts),
        "relevance": float(np.mean([record["relevance"] for record in records])),
        **_entail(records, "entail"),
        **variety(texts),
        **feature_use(texts, [record["feature"] for record in records], features),
    }


def _entail(records: list[Record], name: str) -> dict[str, float]:
    verdicts = [record["entailed"] for record in records if "entailed" in record]
    return {name: float(np.mean(verdicts)), f"{name}_n": len(verdicts)} if verdicts else {}
