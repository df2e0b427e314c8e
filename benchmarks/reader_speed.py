"""The reader beside batched `generate`: python benchmarks/reader_speed.py DIR"""

import sys
from functools import partial

import numpy as np
import torch
from harness import Rates

from prag_ray.data.reviews.passages import readable
from prag_ray.wording.check import Check
from prag_ray.wording.language_model import LanguageModel
from prag_ray.wording.readers.choice import open_reader
from prag_ray.wording.readers.reader import DECLINE, prompt
from prag_ray.workspace.explainer import StoredWordings
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

PROMPTS = 192
BATCH = 32


def main(folder: str) -> None:
    snapshot, rates = Snapshot.complete(Workspace(folder)), Rates("prompts")
    config, language = (
        snapshot.settings.reader,
        LanguageModel(snapshot.settings.reader, StoredWordings.of(snapshot).adapter()),
    )
    files = (Workspace(folder).root / "explanations").children()
    shown = [row for file in files for row in file.read_table().to_pylist() if row["text"]]
    rows = sorted(shown[:PROMPTS], key=lambda row: len(row["citations"][0]["quote"]))
    leads = [readable(row["citations"][0]["quote"]) for row in rows]
    prompts = [
        prompt(config, r["polarity"], r["keywords"], [lead])
        for r, lead in zip(rows, leads, strict=True)
    ]

    tokenizer, model = language.tokenizer, language.load()

    def generate() -> list[str]:
        texts = []
        for start in range(0, len(prompts), BATCH):
            batch = tokenizer(prompts[start : start + BATCH], padding=True, return_tensors="pt")
            tokens = model.generate(
                **batch,
                min_new_tokens=config.min_tokens,
                max_new_tokens=config.max_tokens,
                bad_words_ids=[language.answer_tokens(DECLINE)[:-1]],
            )
            texts += [
                text.strip() for text in tokenizer.batch_decode(tokens, skip_special_tokens=True)
            ]
        return texts

    expected = rates.time(f"generate, {BATCH} of like length at a time", len(prompts), generate)
    check = Check(snapshot.settings.check)
    for precision in ("float32", "int8"):
        reader = open_reader(
            config.model_copy(update={"cpu_precision": precision}),
            StoredWordings.of(snapshot).adapter(),
            threads=torch.get_num_threads(),
        )
        answers = rates.time(f"Reader, {precision}", len(prompts), partial(reader.answer, prompts))
        texts = [answer.text for answer in answers]
        same = np.mean([a == b for a, b in zip(texts, expected, strict=True)])
        print(f"  same text {same:.1%}, passes the check {np.mean(check.passes(leads, texts)):.1%}")


if __name__ == "__main__":
    main(sys.argv[1])
