"""The GPU paths beside stock batched calls: PYTHONPATH=. python benchmarks/gpu_speed.py [DEVICE]

It needs only torch and transformers. Stock is float32, 32 texts at a time. Ours is bf16, with the
`gpu` preset's token budgets. Weights are random, in the default models' shapes, so nothing is
downloaded, and every answer has 16 tokens.
"""

import csv
import sys
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from harness import Rates
from tokenizers import BertWordPieceTokenizer

from prag_ray.encode.batches import mean_state, overlapped, through

PASSAGES = Path(__file__).parents[1] / "prag_ray/evidence/passages"
SMALL = {"hidden_size": 384, "intermediate_size": 1536}
T5_BASE = {"d_model": 768, "d_ff": 2048, "num_layers": 12, "num_heads": 12}
ANSWER = {"min_new_tokens": 16, "max_new_tokens": 16, "do_sample": False}


def read_texts() -> list[str]:
    files = [file.read_text("utf-8").splitlines() for file in sorted(PASSAGES.glob("*.tsv"))]
    rows = (csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE) for lines in files)
    return [row["passage"] for table in rows for row in table]


def chances(output: Any, _: object) -> list[float]:
    return output.logits.float().softmax(1)[:, 0].tolist()


@torch.inference_mode()
def main(device: str = "cuda") -> None:
    texts, pieces = read_texts(), BertWordPieceTokenizer()
    pieces.train_from_iterator(texts, show_progress=False)
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, pad_token="[PAD]", model_max_length=512
    )
    texts = texts * 8 if device == "cuda" else texts[::20]
    print(torch.cuda.get_device_name() if device == "cuda" else device)

    def write(model: Any, batch: Any, **options: bool) -> list[list[int]]:
        out = model.generate(**batch.to(device), **ANSWER, return_dict_in_generate=True, **options)
        if options:
            model.compute_transition_scores(out.sequences, out.scores, normalize_logits=True)
        return out.sequences.tolist()

    def stock(model: Any, read: Any, inputs: list[Any]) -> None:
        for start in range(0, len(inputs), 32):
            batch = tokenizer(inputs[start : start + 32], padding=True, return_tensors="pt").to(
                device
            )
            read(model(**batch), batch.attention_mask) if read else write(model, batch)

    def ours(model: Any, read: Any, inputs: list[Any], budget: int) -> None:
        def answer(rows: list[list[int]]) -> list[list[int]]:
            return write(model, tokenizer.pad({"input_ids": rows}, return_tensors="pt"))

        if read:
            through(model, tokenizer, inputs, read, budget)
        else:
            overlapped(lambda chunk: tokenizer(chunk).input_ids, answer, inputs, budget)

    encoder = hf.BertModel(hf.BertConfig(num_hidden_layers=6, **SMALL))
    relative = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 256}
    check = hf.DebertaV2ForSequenceClassification(
        hf.DebertaV2Config(
            num_hidden_layers=12, num_attention_heads=6, pooler_hidden_size=384, **SMALL, **relative
        )
    )
    reader = hf.T5ForConditionalGeneration(
        hf.T5Config(feed_forward_proj="gated-gelu", decoder_start_token_id=0, **T5_BASE)
    )
    for name, model, read, inputs, budget in (
        ("encoder", encoder, mean_state, texts, 65536),
        ("check", check, chances, [(text, text) for text in texts[::2]], 32768),
        ("reader", reader, None, texts[::8], 16384),
    ):
        rates = Rates("texts")
        for way, work, dtype in (
            ("stock", stock, torch.float32),
            ("ours", partial(ours, budget=budget), torch.bfloat16),
        ):
            work(model.to(device, dtype).eval(), read, inputs[: len(inputs) // 8])
            rates.time(f"{name}, {way}", len(inputs), partial(work, model, read, inputs))


if __name__ == "__main__":
    main(*sys.argv[1:])
