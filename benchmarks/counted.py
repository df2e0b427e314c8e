"""How many reviewers stand behind the explanations, and blind labelling of what they said.

    python benchmarks/counted.py sheet DIR FOLDER   writes counted.jsonl and counted.json there
    python benchmarks/counted.py score FOLDER       reads counted.tsv beside them

Each line of counted.tsv is an id, a tab, and "yes" or "no": whether the mention makes the claim.
Decoys are the same item's other mentions. Only items with 30 reviews are taken.
"""

import json
import random
import sys
from pathlib import Path

import pandas as pd
from usefulness import is_for_tuning

from prag_ray.data.reviews.passages import readable

SIZES = {"support": 120, "reviewers": 120, "decoy": 40}


def sheet(workspace: str, folder: str) -> None:
    answers, mentions, reviews = (
        pd.read_parquet(f"{workspace}/{name}") for name in ("explanations", "mentions", "reviews")
    )
    shown = answers[answers.text.notna() & (answers.reviews >= 30)]
    print(
        f"of {len(shown)} shown: {(shown.reviewers >= 3).mean():.1%} have 3 reviewers, "
        f"{(shown.support >= 2).mean():.1%} a support of 2"
    )
    texts, draw = dict(zip(reviews.review_id, reviews.text, strict=True)), random.Random(1)
    by_item, entries = dict(list(mentions.groupby("item"))), {name: [] for name in SIZES}
    for answer in shown.sample(frac=1, random_state=1).itertuples():
        lead, own = answer.citations[0], by_item[answer.item]
        own = own[(own.review_id != lead["review_id"]) & (own.polarity == answer.polarity)]
        verb = "praises" if answer.polarity == "positive" else "faults"
        topical = f"The reviewer {verb} it under the heading '{answer.topic}'."
        groups = {
            "support": (own.point == f"{lead['review_id']}:{lead['start']}", answer.text),
            "reviewers": (own.topic == answer.topic, topical),
            "decoy": (own.topic != answer.topic, draw.choice([answer.text, topical])),
        }
        for name, (chosen, claim) in groups.items():
            if chosen.any() and len(entries[name]) < SIZES[name] and not is_for_tuning(answer.item):
                mention = own[chosen].iloc[draw.randrange(chosen.sum())]
                text = texts[mention.review_id]
                before = readable(text[max(0, mention.start - 60) : mention.start])
                said = f"{before} «{readable(text[mention.start : mention.end])}»"
                entries[name].append((name, claim, said))
    rows = [row for found in entries.values() for row in found]
    draw.shuffle(rows)
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "counted.json").write_text(json.dumps([row[0] for row in rows]))
    with Path(folder, "counted.jsonl").open("w", encoding="utf-8") as file:
        for number, (_, claim, said) in enumerate(rows):
            print(
                json.dumps({"id": number, "claim": claim, "mention": said}, ensure_ascii=False),
                file=file,
            )


def score(folder: str) -> None:
    groups = json.loads(Path(folder, "counted.json").read_text())
    labels = dict(line.split()[:2] for line in Path(folder, "counted.tsv").read_text().splitlines())
    for group in SIZES:
        found = [labels[str(number)] for number, name in enumerate(groups) if name == group]
        print(
            f"{group:<9} {found.count('yes')}/{len(found)} = {found.count('yes') / len(found):.1%}"
        )


if __name__ == "__main__":
    {"sheet": sheet, "score": score}[sys.argv[1]](*sys.argv[2:])
