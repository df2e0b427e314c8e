"""The stage `embed`."""

from collections.abc import Callable
from functools import partial

from prag_ray.data.location import Location
from prag_ray.encode.config import Device
from prag_ray.pipeline.parts import Parts
from prag_ray.pipeline.run import Counts, Run


def embed(run: Run) -> None:
    def work(out: Location) -> Counts:
        from prag_ray.encode.embeddings import join_matrices
        from prag_ray.pipeline.shards import map_shards

        parts, device = run.parts, run.settings.compute.device
        shards = range(parts.catalogue.shards)
        passages = map_shards(run, "embed", partial(_embedder, parts, out), shards, out, device)
        join_matrices(parts.catalogue, out)
        return {"passages": sum(passages)}

    run.stage("embed", work, "{passages:,} passages".format_map)
    (run.workspace.folder("embed") / "matrices").remove()


def _embedder(parts: Parts, out: Location, device: Device, threads: int) -> Callable[[int], int]:
    from prag_ray.encode.embeddings import embed_shard
    from prag_ray.encode.encoder import Encoder

    encoder = Encoder(parts.settings.encoder, device, threads)
    return lambda shard: embed_shard(parts.catalogue, shard, encoder, out)
