"""The stage `embed` beside two bare processes: python benchmarks/ray_overhead.py DIR

DIR has been ingested and not yet embedded. Both times include start-up.
"""

import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

from harness import Rates, prag

from prag_ray.data.reviews.corpus import Catalogue
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import EncoderConfig
from prag_ray.encode.embeddings import embedded, join_matrices, write_piece
from prag_ray.encode.encoder import Encoder
from prag_ray.workspace.workspace import Workspace

PROCESSES = 2


@cache
def loaded(folder: Location) -> tuple[Catalogue, Encoder]:
    return Catalogue(folder), Encoder(EncoderConfig())


def embed(folder: Location, out: Location, piece: int) -> None:
    catalogue, encoder = loaded(folder)
    write_piece(catalogue, piece, embedded(catalogue, catalogue.piece_rows(piece), encoder), out)


def main(workspace: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Workspace(workspace).folder("ingest"), Location.of(scratch)
        catalogue, rates = loaded(folder)[0], Rates("reviews")

        def bare() -> None:
            with ProcessPoolExecutor(PROCESSES, multiprocessing.get_context("spawn")) as pool:
                list(pool.map(partial(embed, folder, out), range(catalogue.pieces)))
            join_matrices(catalogue, out)

        rates.time("bare processes", len(catalogue.item), bare)
        command = partial(prag, "embed", workspace, f"--set=compute.actors={PROCESSES}")
        rates.time("prag embed", len(catalogue.item), command)


if __name__ == "__main__":
    main(sys.argv[1])
