"""Reviews, pairs and events with a shop's skew, and one-layer models with random weights."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from prag_ray.evidence.examples import bundled_passages
from prag_ray.workspace.settings import Settings

TOP_ITEM, TOP_USER = 0.1, 0.01  # their shares of the reviews
WIDTH = 64
SHELF = 50  # items


def skewed(rng: np.random.Generator, size: int, among: int, top: float) -> np.ndarray:
    """One id with the share `top`, and the others by a Zipf law."""
    odds = 1 / (np.arange(among - 1) + 10)
    return rng.choice(among, size, p=np.append(top, (1 - top) * odds / odds.sum()))


def pairs(size: int, reviews: int, seed: int) -> dict[str, np.ndarray]:
    """A user for every five reviews, and an item for every fifty."""
    rng = np.random.default_rng(seed)
    users = skewed(rng, size, reviews // 5, TOP_USER)
    return {"user": users, "item": skewed(rng, size, reviews // 50, TOP_ITEM)}


def write_reviews(size: int, file: Path) -> None:
    """Each has one to three bundled passages, with one word of each swapped so that few repeat."""
    rng, passages = np.random.default_rng(0), bundled_passages()
    words = [word for passage in passages for word in passage.text.split() if word.isalpha()]
    pools = [
        [p.text.split() for p in passages if p.label != unlike]
        for unlike in ("praise", "complaint")
    ]
    ratings, texts = rng.choice(5, size, p=[0.07, 0.05, 0.1, 0.2, 0.58]) + 1, []
    for rating, draws in zip(
        ratings.tolist(), rng.integers(2**30, size=(size, 3)).tolist(), strict=True
    ):
        pool, said = pools[rating > 2], []
        for draw in draws[: 1 + draws[0] % 3]:
            sentence = list(pool[draw % len(pool)])
            sentence[len(sentence) // 2] = words[draw // 7 % len(words)]
            said += sentence
        texts.append(" ".join(said))
    pq.write_table(pa.table(pairs(size, size, 1) | {"rating": ratings, "text": texts}), file)


def write_events(size: int, items: int, file: Path) -> None:
    """A session of about five events keeps to a shelf of 50 items, with a fifth of them strays.

    Half the shelves and strays are drawn by a Zipf law, and half evenly.
    """
    rng = np.random.default_rng(0)

    def drawn(count: int, among: int) -> np.ndarray:
        even = rng.integers(among, size=count)
        return np.where(rng.random(count) < 0.5, skewed(rng, count, among, 0.002), even)

    lengths = 1 + rng.geometric(0.25, size // 4)
    sessions = np.repeat(np.arange(len(lengths)), lengths)[:size]
    shelved = drawn(len(lengths), items // SHELF)[sessions] * SHELF + rng.integers(SHELF, size=size)
    seen = np.where(rng.random(size) < 0.2, drawn(size, items), shelved)
    times = (1.7e9 + np.arange(size) * 3e7 / size).astype("datetime64[s]")
    pq.write_table(pa.table({"session": sessions, "item": seen, "time": times}), file)


def tiny_models(folder: Path) -> dict[str, object]:
    """Saves them with the default models' tokenizers, and returns the settings that use them."""
    import torch
    import transformers as hf

    torch.manual_seed(0)
    usual = Settings()

    def bert(*labels: str) -> hf.BertConfig:
        sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 2}
        return hf.BertConfig(num_hidden_layers=1, id2label=dict(enumerate(labels or "ab")), **sizes)

    t5 = hf.T5Config(
        d_model=WIDTH, d_ff=WIDTH, d_kv=32, num_heads=2, num_layers=1, decoder_start_token_id=0
    )
    models = {
        "encoder.model": hf.BertModel(bert()),
        "reader.model": hf.T5ForConditionalGeneration(t5),
        "check.model": hf.BertForSequenceClassification(bert("neutral", "entailment")),
        "points.model": hf.BertForSequenceClassification(bert("neutral", "entailment")),
        "evaluate.judge_model": hf.BertForSequenceClassification(bert("neutral", "entailment")),
        "check.names_model": hf.BertForTokenClassification(bert("O", "MISC", "LOC", "B-PER")),
    }
    for name, model in models.items():
        source = usual.reader.model if name == "reader.model" else usual.encoder.model
        model.save_pretrained(folder / name)
        hf.AutoTokenizer.from_pretrained(source).save_pretrained(folder / name)
    steps = {
        f"{part}.{key}": n
        for part in ("retriever", "keywords")
        for key, n in (("epochs", 1), ("epoch_steps", 100))
    }
    return (
        {name: folder / name for name in models}
        | steps
        | {"retriever.layers": 1, "reader.max_tokens": 8, "reader.min_tokens": 1}
    )
