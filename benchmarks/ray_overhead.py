"""The stage `embed` beside two bare processes: python benchmarks/ray_overhead.py DIR

DIR has been ingested and not yet embedded. Both times include start-up.
"""

import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

from harness import Rates, prag

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import EncoderConfig
from prag_ray.encode.embeddings import embedded, join_matrices, write_piece
from prag_ray.encode.encoder import Encoder
from prag_ray.workspace.workspace import Workspace

PROCESSES = 2


@cache
def loaded(folder: Location) -> tuple[Corpus, Encoder]:
    return Corpus(folder), Encoder(EncoderConfig())


def embed(folder: Location, out: Location, piece: int) -> None:
    corpus, encoder = loaded(folder)
    write_piece(corpus, piece, embedded(corpus, corpus.piece_rows(piece), encoder), out)


def main(workspace: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Workspace(workspace).folder("ingest"), Location.of(scratch)
        corpus, rates = loaded(folder)[0], Rates("reviews")

        def bare() -> None:
            with ProcessPoolExecutor(PROCESSES, multiprocessing.get_context("spawn")) as pool:
                list(pool.map(partial(embed, folder, out), range(corpus.pieces)))
            join_matrices(corpus, out)

        rates.time("bare processes", len(corpus.item), bare)
        command = partial(prag, "embed", workspace, f"--set=compute.actors={PROCESSES}")
        rates.time("prag embed", len(corpus.item), command)


if __name__ == "__main__":
    main(sys.argv[1])
