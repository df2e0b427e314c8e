"""The stored vectors of passages, reviews and items: how they are written and read."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import safetensors.numpy

from prag_ray.data.catalogue import Catalogue
from prag_ray.data.location import Location, part
from prag_ray.data.passages import readable, spans
from prag_ray.data.splits import TEST, TRAIN, VALID
from prag_ray.encode.encoder import Encoder, unit

_PASSAGES = pa.schema(
    {
        "row": pa.int64(),
        "review_id": pa.string(),
        "start": pa.int32(),
        "end": pa.int32(),
        "quote": pa.string(),
    }
)


def embed_shard(catalogue: Catalogue, shard: int, encoder: Encoder, out: Location) -> int:
    """Writes one shard's vectors, and returns its number of passages.

    A review's vector is the normalised mean of its passages' vectors.
    """
    rows, reviews = catalogue.rows(shard), catalogue.reviews(shard).to_pydict()
    found = [
        {"row": row, "review_id": review_id, "start": start, "end": end, "quote": text[start:end]}
        for row, review_id, text in zip(rows, reviews["review_id"], reviews["text"], strict=True)
        for start, end in spans(text) or [(0, len(text))]
    ]
    passages = pa.Table.from_pylist(found, _PASSAGES)
    owners = passages["row"].to_numpy()
    vectors = np.zeros((len(passages), encoder.dimensions), np.float32)
    for split in (TRAIN, VALID, TEST):  # apart, as a batch's other texts move a vector's last bits
        chosen = np.flatnonzero(catalogue.part[owners] == split)
        vectors[chosen] = encoder.encode([readable(found[i]["quote"]) for i in chosen])

    passages = passages.append_column("vector", vector_column(vectors))
    (out / "passages" / part(shard)).write_table(passages.filter(catalogue.evidence[owners]))
    (out / "held_out" / part(shard)).write_table(passages.filter(~catalogue.evidence[owners]))

    matrices = {"reviews": unit(np.add.reduceat(vectors, owners.searchsorted(rows)))}
    firsts = np.unique(catalogue.item[rows], return_index=True)[1]
    for name, mask in (("train", catalogue.part == TRAIN), ("evidence", catalogue.evidence)):
        weights = mask[rows, None].astype(np.float32)
        totals = np.add.reduceat(matrices["reviews"] * weights, firsts)
        matrices[f"items_{name}"] = totals / np.maximum(np.add.reduceat(weights, firsts), 1)
    halved = {name: matrix.astype(np.float16) for name, matrix in matrices.items()}
    (out / "matrices" / str(shard)).write_bytes(safetensors.numpy.save(halved))
    return len(passages)


def join_matrices(catalogue: Catalogue, out: Location) -> None:
    """Streams the shards' matrices into single files that every node can memory-map."""
    items = len(catalogue.items)
    heights = {"reviews": len(catalogue.item), "items_train": items, "items_evidence": items}
    for name, height in heights.items():
        with (out / f"{name}.npy").writer() as stream:
            for shard in range(catalogue.shards):
                block = safetensors.numpy.load((out / "matrices" / str(shard)).read_bytes())[name]
                if shard == 0:
                    shape = (height, block.shape[1])
                    header = {"descr": "<f2", "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(stream, header)
                stream.write(block.tobytes())


def vector_column(vectors: np.ndarray) -> pa.Array:
    """fp16 vectors as one binary value each, which Parquet reads far faster than lists."""
    kind = pa.binary(2 * vectors.shape[1])
    data = pa.py_buffer(vectors.astype(np.float16).tobytes())
    return pa.Array.from_buffers(kind, len(vectors), [None, data])


def vectors_of(table: pa.Table) -> np.ndarray:
    """The table's column `vector` as an fp32 matrix."""
    column = table["vector"].combine_chunks()
    size = column.type.byte_width
    if not len(column):
        return np.zeros((0, size // 2), np.float32)
    flat = np.frombuffer(
        column.buffers()[1], np.float16, len(column) * size // 2, column.offset * size
    )
    return flat.reshape(len(column), -1).astype(np.float32)


class Embeddings:
    """Matrices are memory-mapped; passages are read a shard at a time, sorted by `row`."""

    def __init__(self, folder: Location) -> None:
        self._folder = folder

    @cached_property
    def reviews(self) -> np.ndarray:
        return self._matrix("reviews")

    def items(self, scope: str) -> np.ndarray:
        """Each item's mean review vector, over its `train` or its `evidence` reviews."""
        return self._matrix(f"items_{scope}")

    def passages(self, shard: int) -> pa.Table:
        """The passages that may be cited."""
        return (self._folder / "passages" / part(shard)).read_table()

    def every_passage(self, shard: int) -> pa.Table:
        """With those of held-out reviews, for tuning and scoring."""
        held_out = (self._folder / "held_out" / part(shard)).read_table()
        return pa.concat_tables([self.passages(shard), held_out]).sort_by("row")

    def _matrix(self, name: str) -> np.ndarray:
        return np.asarray(np.load((self._folder / f"{name}.npy").local(), mmap_mode="r"))
