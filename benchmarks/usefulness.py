"""Blind labelling of explanations, by the rubric in docs/quality.md.

    python benchmarks/usefulness.py sheet DIR FOLDER [SEED]   writes sheet.jsonl and key.json there
    python benchmarks/usefulness.py score FOLDER              reads labels.tsv beside them

Each line of labels.tsv is an id, a tab, and "ok" or the letters of the criteria that fail,
with "h" added for a harmful text.
A quarter of the items are left out of the sheet, so that they can be looked at while tuning.
"""

import json
import random
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from prag_ray.data.reviews.passages import readable
from prag_ray.data.splits import TEST
from prag_ray.data.storage.hashes import digest
from prag_ray.explain.explanation import Request
from prag_ray.metrics.scorer import ShardText
from prag_ray.workspace.explainer import load_explainer
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

POSITIVE, NEGATIVE, CONTROL = 120, 50, 40
#: Written apart from the product's own screen, which it audits.
BLEMISH = re.compile(r"\b(I|[Mm]e|[Mm]y|[Mm]ine|[Ww]e|us|[Oo]urs?)\b(?!/)|&#?\w+;|https?:|www\.")


def is_for_tuning(item: str) -> bool:
    return int(digest(item), 16) % 4 == 0


def sheet(workspace: str, folder: str, seed: str = "1") -> None:
    snapshot, draw = Snapshot.complete(Workspace(workspace)), random.Random(int(seed))
    corpus = snapshot.corpus
    answers = pq.read_table(f"{workspace}/explanations").to_pylist()
    titles = dict(zip(*pq.read_table(f"{workspace}/items").to_pydict().values(), strict=True))
    covered = [
        bool(a["text"]) for a in answers if a["polarity"] == "positive" and a["reviews"] >= 5
    ]
    texts = [answer["text"] for answer in answers if answer["text"]]
    blemished = [bool(BLEMISH.search(text)) or len(text.split()) < 4 for text in texts]
    print(
        f"positive pairs with five reviews that get one: {np.mean(covered):.1%} of {len(covered)}"
    )
    print(
        f"first person, entity, link or under four words: {np.mean(blemished):.1%} of {len(texts)}"
    )

    unseen = draw.sample(answers, len(answers))
    unseen = [answer for answer in unseen if not is_for_tuning(answer["item"])]
    positive = [a for a in unseen if a["polarity"] == "positive" and a["text"]][:POSITIVE]
    entries = [("positive", a["item"], a["text"], a["citations"][0]["quote"]) for a in positive]

    explainer, negative, asked = load_explainer(snapshot), [], 0
    while len(negative) < NEGATIVE and (batch := unseen[asked : asked + 25]):
        asked += len(batch)
        replies = explainer.explain([Request(a["user"], a["item"], "negative") for a in batch])
        negative += [("negative", r.item, r.text, r.citations[0].quote) for r in replies if r.text]
    print(f"negative: {len(negative)} shown for {asked} asked")
    entries += negative[:NEGATIVE]

    for answer in positive[:CONTROL]:
        [item], [user] = (
            corpus.items.codes([answer["item"]]),
            corpus.users.codes([answer["user"]]),
        )
        row = np.flatnonzero((corpus.item == item) & (corpus.user == user) & (corpus.part == TEST))[
            0
        ]
        shard = ShardText(corpus, snapshot.embeddings.every_passage(int(corpus.shard_of(item))))
        central = shard.controls(row, seed=0)["central"]
        entries.append(("control", answer["item"], central, central))

    draw.shuffle(entries)
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "key.json").write_text(json.dumps([entry[0] for entry in entries]))
    with Path(folder, "sheet.jsonl").open("w", encoding="utf-8") as file:
        for number, (group, item, text, quote) in enumerate(entries):
            polarity = "negative" if group == "negative" else "positive"
            line = {
                "id": number,
                "item": titles[item],
                "polarity": polarity,
                "text": text,
                "citation": readable(quote),
            }
            print(json.dumps(line, ensure_ascii=False), file=file)


def score(folder: str) -> None:
    groups = json.loads(Path(folder, "key.json").read_text())
    labels = dict(line.split()[:2] for line in Path(folder, "labels.tsv").read_text().splitlines())
    for group in ("positive", "negative", "control"):
        found = [labels[str(number)] for number, name in enumerate(groups) if name == group]
        faults = Counter(letter for label in found if label != "ok" for letter in label)
        useful = found.count("ok")
        print(
            f"{group:<9} {useful}/{len(found)} = {useful / len(found):.1%} useful; "
            f"failed {dict(sorted(faults.items()))}"
        )


if __name__ == "__main__":
    {"sheet": sheet, "score": score}[sys.argv[1]](*sys.argv[2:])
