"""Embedding beside `SentenceTransformer.encode`: python benchmarks/embed_speed.py DIR"""

import sys
from functools import partial

import torch
from harness import Rates, prag, scratch_copy

from prag_ray.data.reviews.passages import readable
from prag_ray.encode.encoder import Encoder, unit
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

SAMPLE = 4000


def main(folder: str) -> None:
    from sentence_transformers import SentenceTransformer

    workspace = Workspace(folder)
    snapshot, rates = Snapshot.complete(workspace), Rates("passages")
    config = snapshot.settings.encoder
    quotes = snapshot.embeddings.passages(0)["quote"].to_pylist()[:SAMPLE]
    texts = [readable(quote) for quote in quotes]

    stock = SentenceTransformer(config.model, device="cpu")
    stock.encode(texts[:32])
    expected = unit(
        rates.time("SentenceTransformer.encode", len(texts), lambda: stock.encode(texts))
    )
    for precision in ("float32", "int8"):
        changed = config.model_copy(update={"cpu_precision": precision})
        encoder = Encoder(changed, threads=torch.get_num_threads())
        vectors = rates.time(f"Encoder, {precision}", len(texts), partial(encoder.encode, texts))
        print(f"  mean cosine to the stock vectors {(vectors * expected).sum(1).mean():.4f}")

    with scratch_copy(folder) as copy:
        prag("ingest", copy, "--set", f"seed={snapshot.settings.seed + 1}")  # so that embed is due
        passages = workspace.stages["embed"]["counts"]["passages"]
        rates.time("prag embed, with start-up", passages, lambda: prag("embed", copy))


if __name__ == "__main__":
    main(sys.argv[1])
