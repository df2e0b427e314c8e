"""Mentions and points against people's labels.

    python benchmarks/agreement.py aspects FILE [LANGUAGE [tune]]
        with language, text, aspects, polarities
    python benchmarks/agreement.py points FILE
        with topic, point, text, label

Each text becomes an unrated review. `aspects` takes every second sentence that has one
polarity, spread over six items; `tune` takes the others, which may be read while tuning.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from prag_ray.data.read.source import Source
from prag_ray.evidence.points import Pools
from prag_ray.explain.sentences import sentences
from prag_ray.metrics.intervals import mean_interval
from prag_ray.retrieve.vocabulary import Vocabulary
from prag_ray.runtime.run import Run
from prag_ray.stages.embed import embed
from prag_ray.stages.ingest.stage import ingest
from prag_ray.stages.train import EVIDENCE
from prag_ray.workspace.explainer import StoredWordings
from prag_ray.workspace.inputs import Given
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace


def mentions_of(reviews: pd.DataFrame, shown: bool = False) -> pd.DataFrame:
    """The rows of `mentions/`, each with its review's text and, if asked, whether it is `shown`."""
    with tempfile.TemporaryDirectory() as scratch:
        file, folder = Path(scratch, "reviews.csv"), Path(scratch, "ws")
        reviews[["item", "text"]].drop_duplicates().to_csv(file, index=False)
        with Run.on(Workspace(folder), None, {"data.split": "none"}) as run:
            ingest(run, Given(Source(str(file))))
            for step in (embed, *EVIDENCE.values()):
                step(run)
        texts = pd.read_parquet(folder / "reviews", columns=["review_id", "text"])
        found = pd.read_parquet(folder / "mentions").merge(texts)
        leads = shown_leads(run.snapshot) if shown else set()
        return found.assign(shown=[(m.review_id, m.start) in leads for m in found.itertuples()])


def shown_leads(model: Snapshot) -> set[tuple[str, int]]:
    """Those of all the points that have a sentence in `prag moderate --to`."""
    pools, wordings = Pools(model.folder("points"), model.corpus), StoredWordings.of(model).load()
    max_doubt = model.settings.explain.max_doubt
    return {
        (point.citations[0].review_id, point.citations[0].start)
        for pool in map(pools.of, range(len(model.corpus.items)))
        for point, texts in sentences(pool, Vocabulary({}), wordings, max_doubt, False)
        if texts
    }


def aspects(file: str, language: str = "en", half: str = "report") -> None:
    rows = pd.read_csv(file).query("language == @language and polarities in ('POS', 'NEG')")
    rows = rows.iloc[int(half != "tune") :: 2].assign(text=lambda r: r.text.str.strip())
    found = mentions_of(rows.assign(item=np.arange(len(rows)) % 6), language != "en").fillna(
        {"topic": ""}
    )
    sides = {"POS": "positive", "NEG": "negative"}
    named = {r.text: {a.partition("#")[0] for a in r.aspects.split(";")} for r in rows.itertuples()}
    gold = {(r.text, a, sides[r.polarities]) for r in rows.itertuples() for a in named[r.text]}
    aspect = {
        topic: Counter(a for text in set(texts) for a in sorted(named[text])).most_common(1)[0][0]
        for topic, texts in found.groupby("topic").text
    }
    ours = {(m.text, aspect[m.topic], m.polarity) for m in found.itertuples()}
    print(
        f"{len(rows)} sentences, {len(aspect.keys() - {''})} topics: precision "
        f"{len(ours & gold) / len(ours):.3f}, recall {len(ours & gold) / len(gold):.3f}"
    )
    if len(
        shown := found[found.shown].drop_duplicates(["review_id", "start"]).merge(rows, on="text")
    ):
        wrong = shown[shown.polarity != shown.polarities.map(sides)]
        print(f"{len(wrong)} of the {len(shown)} sentences that can be shown are on the wrong side")
        for m in wrong.itertuples():
            print(f"  as {m.polarity}: {m.text[m.start : m.end]} | {m.text}")


def points(file: str) -> None:
    pairs = pd.read_csv(file).rename(columns={"topic": "item"})
    pairs = pairs.assign(text=pairs.text.str.strip(), point=pairs.point.str.strip())
    found = mentions_of(pd.concat([pairs, pairs.assign(text=pairs.point)]))
    made = found.dropna(subset="point").groupby(["item", "text"]).point.agg(set).to_dict()
    pairs["match"] = [
        bool(made.get((p.item, p.text), set()) & made.get((p.item, p.point), set()))
        for p in pairs.itertuples()
    ]
    matched, true = pairs[pairs.match], pairs[pairs.label == 1]
    for name, values, groups in (
        ("precision", matched.label, matched.text),
        ("recall", true.match, true.text),
    ):
        mean, low, high = mean_interval(values, groups, 0)
        print(f"{name} {mean:.2f} ({low:.2f} to {high:.2f}), of {len(values)} pairs")


if __name__ == "__main__":
    {"aspects": aspects, "points": points}[sys.argv[1]](*sys.argv[2:])
