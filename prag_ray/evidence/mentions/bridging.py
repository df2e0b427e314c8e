"""Trains the tagger for other languages: python -m prag_ray.evidence.mentions.bridging FOLDER

It learns to give, for a clause in any language, the state that the tagger gives for it in English.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from prag_ray.encode.config import EncoderConfig
from prag_ray.encode.encoder import Encoder
from prag_ray.encode.pretrained import REVISIONS
from prag_ray.evidence.examples import bundled_clauses, bundled_translations
from prag_ray.evidence.mentions.tagger import (
    DIMENSIONS,
    FOLDER,
    HEADS,
    MULTILINGUAL,
    as_read,
    warm_tagger,
)
from prag_ray.evidence.mentions.teaching import batches_of, without_dropout

EPOCHS, RATE = 2, 1e-3
ENGLISH = 4000  # clauses in each epoch that are their own translation. They reach other languages
#: The lowest layers have learned the languages, and are left alone.
LORA = {
    "r": 32,
    "lora_alpha": 64,
    "target_modules": r"encoder\.layer\.([3-9]|1[01])\..*\.(query|key|value|dense)",
}
STATE = 6.0  # the weight of the whole state, beside what the heads read in it
RIDGE_TEXTS = 4000


def teach(pairs: Sequence[tuple[str, str]], out: Path, epochs: int = EPOCHS) -> Iterator[float]:
    """`pairs` are English first. Yields each epoch's loss, and writes the adapter and the map."""
    torch.manual_seed(0)
    rng, threads = np.random.default_rng(0), torch.get_num_threads()
    own = rng.permutation([clause.text for clause in bundled_clauses()]).tolist()
    extra = min(ENGLISH, len(pairs))
    english, texts = (as_read([*side, *own[: epochs * extra]]) for side in zip(*pairs, strict=True))
    wanted = torch.from_numpy(warm_tagger("cpu", threads).encode(english))
    heads = {name: weight.float() for name, weight in load_file(FOLDER / HEADS).items()}

    revision = REVISIONS[MULTILINGUAL]
    tokenizer = transformers.AutoTokenizer.from_pretrained(MULTILINGUAL, revision=revision)
    network: Any = get_peft_model(without_dropout(MULTILINGUAL), LoraConfig(**LORA))
    some = rng.permutation(len(texts))[:RIDGE_TEXTS]
    base = Encoder(EncoderConfig(model=MULTILINGUAL), threads=threads)
    mapping = _ridge(torch.from_numpy(base.encode([texts[n] for n in some])), wanted[some])

    tokens = tokenizer(texts, truncation=True, max_length=64)["input_ids"]
    lengths, plan = np.array(list(map(len, tokens))), []
    for epoch in range(epochs):
        rows = np.r_[: len(pairs), len(pairs) + epoch * extra : len(pairs) + (epoch + 1) * extra]
        plan.append([rows[batch] for batch in batches_of(lengths[rows], rng)])
    weights = [w for w in (*network.parameters(), *mapping.parameters()) if w.requires_grad]
    optimiser, steps = torch.optim.AdamW(weights, RATE, fused=True), sum(map(len, plan))
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 15, steps)
    for batches in plan:
        total = 0.0
        for rows in batches:
            batch = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
            states = network(**batch).last_hidden_state * batch["attention_mask"][..., None]
            said = functional.normalize(mapping(functional.normalize(states.sum(1))))
            (loss := _loss(said, wanted[rows], heads)).backward()
            nn.utils.clip_grad_norm_(weights, 2)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            total += loss.item() / len(batches)
        yield total
    out.mkdir(parents=True, exist_ok=True)
    adapter = get_peft_model_state_dict(network)
    for name, found in {"adapter_model.safetensors": adapter, HEADS: mapping.state_dict()}.items():
        save_file({key: weight.half() for key, weight in found.items()}, out / name)
    (out / "adapter_config.json").write_text(json.dumps({"peft_type": "LORA"} | LORA) + "\n")


def _ridge(given: Tensor, wanted: Tensor) -> nn.Linear:
    """The best map before any training."""
    given, mapping = functional.pad(given, (0, 1), value=1), nn.Linear(DIMENSIONS, DIMENSIONS)
    best = torch.linalg.solve(given.T @ given + 0.5 * torch.eye(DIMENSIONS + 1), given.T @ wanted)
    mapping.load_state_dict({"weight": best[:-1].T, "bias": best[-1]})
    return mapping


def _loss(said: Tensor, wanted: Tensor, heads: dict[str, Tensor]) -> Tensor:
    def read(name: str) -> list[Tensor]:
        weights = heads[f"{name}.weight"], heads[f"{name}.bias"]
        return [functional.linear(states, *weights) for states in (said, wanted)]

    loss = STATE * (1 - (said * wanted).sum(1)).mean()
    for name, weight in (("kind", 1.0), ("topic", 0.6)):
        ours, theirs = read(name)
        loss += weight * functional.cross_entropy(ours, theirs.softmax(1))
    for name, weight in (("praise", 1.5), ("alone", 0.5)):
        ours, theirs = read(name)
        loss += weight * functional.binary_cross_entropy_with_logits(ours, theirs.sigmoid())
    return loss


if __name__ == "__main__":
    for number, mean in enumerate(teach(bundled_translations(), Path(sys.argv[1])), 1):
        print(f"epoch {number}: loss {mean:.3f}", flush=True)
