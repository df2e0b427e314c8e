"""Trains the bundled tagger: python -m prag_ray.evidence.mentions.teaching FOLDER"""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from prag_ray.encode.config import EncoderConfig
from prag_ray.encode.encoder import Encoder
from prag_ray.encode.pretrained import REVISIONS
from prag_ray.evidence.examples import bundled_clauses, bundled_passages
from prag_ray.evidence.mentions.tagger import BASE, DIMENSIONS, HEADS, KINDS, TOPICS, as_read

EPOCHS, BATCH, RATE = 3, 48, 1.5e-3
LORA = {"r": 32, "lora_alpha": 64, "target_modules": r"encoder.*\.(query|key|value|dense)"}
SCALE = 18.0  # of a unit state, so that the heads need not grow large
MEANING = 4.0  # the weight of keeping the base model's vector readable
UNKNOWN = -100

#: A label's kind, whether it praises, and whether it stands alone.
_LABELS: dict[str, tuple[str | None, bool | None, bool | None]] = {
    "praise": ("verdict", True, True),
    "complaint": ("verdict", False, True),
    "liked": ("bare", True, False),
    "disliked": ("bare", False, False),
    "vague": ("bare", None, False),
    "sarcasm": ("verdict", False, False),
    "dependent": (None, None, False),
    "mixed": ("verdict", None, False),
    **dict.fromkeys(("rival", "other"), ("rival", None, False)),
    **dict.fromkeys(("seller", "service"), ("seller", None, False)),
    **dict.fromkeys(("neutral", "story"), ("neutral", None, False)),
}


class Example(NamedTuple):
    text: str
    kind: str | None
    praise: bool | None
    alone: bool | None
    topics: tuple[str, ...] = ()


def examples() -> list[Example]:
    found = [Example(p.text, *_LABELS[p.label]) for p in bundled_passages() if p.label in _LABELS]
    for clause in bundled_clauses():
        kind, praise, _ = _LABELS[clause.label]
        alone = clause.alone if kind == "verdict" else False
        found.append(Example(clause.text, kind, praise, alone, clause.topics))
    return found


def teach(taught: Sequence[Example], out: Path, epochs: int = EPOCHS) -> Iterator[float]:
    """Yields each epoch's loss, and writes the adapter, the heads and the topics' names."""
    torch.manual_seed(0)
    texts = as_read([example.text for example in taught])
    counts = Counter(topic for example in taught for topic in example.topics)
    names = sorted(counts)
    targets = _targets(taught, names)
    base = Encoder(EncoderConfig(model=BASE), threads=torch.get_num_threads())
    targets["meaning"] = torch.from_numpy(base.encode(texts))
    prior = (
        torch.tensor([counts[name] for name in names])
        .log()
        .sub(np.log(np.mean([*counts.values()])))
    )

    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE, revision=REVISIONS[BASE])
    network: Any = get_peft_model(without_dropout(BASE), LoraConfig(**LORA))
    sizes = {
        "kind": len(KINDS),
        "praise": 1,
        "alone": 1,
        "topic": len(names),
        "meaning": DIMENSIONS,
    }
    heads = nn.ModuleDict({name: nn.Linear(DIMENSIONS, size) for name, size in sizes.items()})
    with torch.no_grad():
        heads["meaning"].get_parameter("weight").copy_(torch.eye(DIMENSIONS))
        means = targets["topic"].T @ (targets["meaning"] - targets["meaning"].mean(0))
        heads["topic"].get_parameter("weight").copy_(functional.normalize(means))

    tokens, rng = (
        tokenizer(texts, truncation=True, max_length=64)["input_ids"],
        np.random.default_rng(0),
    )
    lengths, steps = np.array(list(map(len, tokens))), -(-len(texts) // BATCH)
    weights = [w for w in (*network.parameters(), *heads.parameters()) if w.requires_grad]
    optimiser = torch.optim.AdamW(weights, RATE, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 6, epochs * steps)
    for _ in range(epochs):
        total = 0.0
        for rows in batches_of(lengths, rng):
            batch = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
            states = (network(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(
                1
            )
            said = {
                name: head(SCALE * functional.normalize(states)) for name, head in heads.items()
            }
            said["topic"] = said["topic"] + prior
            loss = _loss(said, {name: target[rows] for name, target in targets.items()})
            loss.backward()
            nn.utils.clip_grad_norm_(weights, 2)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            total += loss.item() / steps
        yield total
    _save(network, heads, names, out)


def without_dropout(model: str) -> Any:
    """Dropout takes a quarter of a CPU's time, and so few epochs do not overfit."""
    network = transformers.AutoModel.from_pretrained(
        model, revision=REVISIONS[model], attn_implementation="eager"
    )
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0
    return network


def batches_of(lengths: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows in batches of like length, which are shuffled."""
    order = np.argsort(lengths * rng.uniform(0.85, 1.15, len(lengths)))
    batches = np.array_split(order, -(-len(lengths) // BATCH))
    return [batches[number] for number in rng.permutation(len(batches))]


def _targets(taught: Sequence[Example], names: list[str]) -> dict[str, Tensor]:
    def known(values: list[Any]) -> Tensor:
        return torch.tensor([UNKNOWN if value is None else int(value) for value in values])

    topics = torch.zeros(len(taught), len(names))
    for row, example in enumerate(taught):
        for topic in example.topics:
            topics[row, names.index(topic)] = 1 / len(example.topics)
    return {
        "kind": known([example.kind and KINDS.index(example.kind) for example in taught]),
        "praise": known([example.praise for example in taught]),
        "alone": known([example.alone for example in taught]),
        "topic": topics,
    }


def _loss(said: dict[str, Tensor], wanted: dict[str, Tensor]) -> Tensor:
    """Each head learns from the examples that have its label."""
    loss = functional.cross_entropy(said["kind"], wanted["kind"], reduction="sum")
    loss += 0.6 * functional.cross_entropy(said["topic"], wanted["topic"], reduction="sum")
    for name, weight in (("praise", 2.0), ("alone", 1.0)):
        known = wanted[name] != UNKNOWN
        loss += weight * functional.binary_cross_entropy_with_logits(
            said[name][known, 0], wanted[name][known].float(), reduction="sum"
        )
    loss += MEANING * (1 - functional.cosine_similarity(said["meaning"], wanted["meaning"])).sum()
    return loss / len(wanted["kind"])


def _save(network: Any, heads: nn.ModuleDict, names: list[str], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    scaled = {n: w * (SCALE if n.endswith("weight") else 1) for n, w in heads.state_dict().items()}
    files = {"adapter_model.safetensors": get_peft_model_state_dict(network), HEADS: scaled}
    for name, weights in files.items():
        save_file({key: weight.half() for key, weight in weights.items()}, out / name)
    (out / "adapter_config.json").write_text(json.dumps({"peft_type": "LORA"} | LORA) + "\n")
    (out / TOPICS).write_text(json.dumps(names) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for epoch, found in enumerate(teach(examples(), Path(sys.argv[1])), 1):
        print(f"epoch {epoch}: loss {found:.3f}", flush=True)
