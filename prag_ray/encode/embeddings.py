"""The stored vectors of passages, reviews and items: how they are written and read."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
import pyarrow as pa

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.digests import Digests, text_digests
from prag_ray.data.reviews.passages import readable
from prag_ray.data.splits import TRAIN
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.encoder import Encoder, unit
from prag_ray.encode.fetched import FetchedMatrix

_DIGESTS = "digests.safetensors"
_PASSAGES = pa.schema(
    {
        "row": pa.int64(),
        "review_id": pa.string(),
        "start": pa.int32(),
        "end": pa.int32(),
        "quote": pa.string(),
    }
)


def embedded(
    corpus: Corpus, rows: np.ndarray, encoder: Encoder, unread: Sequence[int] = ()
) -> pa.Table:
    """The passages of those reviews, with vectors. An `unread` one counts as having no text."""
    found: list[dict[str, Any]] = []
    for row, review in zip(rows, corpus.take(rows).to_pylist(), strict=True):
        text, own = review["text"], {"row": row, "review_id": review["review_id"]}
        spans = [(0, 0)] if row in unread else corpus.passages(review) or [(0, len(text))]
        found += [own | {"start": a, "end": b, "quote": text[a:b]} for a, b in spans]
    passages = pa.Table.from_pylist(found, _PASSAGES)
    texts = [readable(passage["quote"]) for passage in found]
    vectors = encoded_apart(encoder, texts, corpus.part[passages["row"].to_numpy()])
    return passages.append_column("vector", vector_column(vectors))


def encoded_apart(encoder: Encoder, texts: Sequence[str], parts: np.ndarray) -> np.ndarray:
    """Each part of the split alone, as a batch's other texts move a vector's last bits."""
    vectors = np.zeros((len(texts), encoder.dimensions), np.float32)
    for part in np.unique(parts):
        chosen = np.flatnonzero(parts == part)
        vectors[chosen] = encoder.encode([texts[int(place)] for place in chosen])
    return vectors


def write_piece(corpus: Corpus, piece: int, passages: pa.Table, out: Location) -> None:
    """A review's vector is the normalised mean of its passages' vectors.

    One that went unread is tried again in the next corpus.
    """
    owners = passages["row"].to_numpy()
    (out / "passages" / shard_file(piece)).write_table(passages.filter(corpus.evidence[owners]))
    (out / "held_out" / shard_file(piece)).write_table(passages.filter(~corpus.evidence[owners]))
    firsts = owners.searchsorted(corpus.piece_rows(piece))
    reviews = unit(np.add.reduceat(vectors_of(passages), firsts)).astype(np.float16)
    (out / "matrices" / str(piece)).write_arrays({"reviews": reviews})
    texts, wholes = text_digests(corpus, corpus.piece_rows(piece))
    read = passages["end"].to_numpy()[firsts] > 0
    (out / "matrices" / f"{piece}-digests").write_arrays(
        {"texts": texts, "wholes": wholes, "fit": read}
    )


def join_matrices(corpus: Corpus, out: Location) -> None:
    """Streams the pieces into single files that every node can memory-map."""

    def blocks() -> Iterator[np.ndarray]:
        for piece in range(corpus.pieces):
            yield (out / "matrices" / str(piece)).read_arrays()["reviews"]

    hashed = [(out / "matrices" / f"{n}-digests").read_arrays() for n in range(corpus.pieces)]
    digests = Digests.of(**{name: np.concatenate([h[name] for h in hashed]) for name in hashed[0]})
    (out / _DIGESTS).write_arrays(digests._asdict())
    _write_matrix(out / "reviews.npy", len(corpus.item), blocks())
    for scope, mask in (("train", corpus.part == TRAIN), ("evidence", corpus.evidence)):
        means = _item_means(corpus, mask, blocks())
        _write_matrix(out / f"items_{scope}.npy", len(corpus.items), means)


def _item_means(
    corpus: Corpus, mask: np.ndarray, blocks: Iterator[np.ndarray]
) -> Iterator[np.ndarray]:
    counts = np.maximum(np.bincount(corpus.item, mask), 1)[:, None]
    carried = 0  # the sum so far of an item that goes on in the next piece
    for piece, block in enumerate(blocks):
        rows = corpus.piece_rows(piece)
        items, firsts = np.unique(corpus.item[rows], return_index=True)
        totals = np.add.reduceat(block * mask[rows, None], firsts, dtype=np.float32)
        totals[0] += carried
        goes_on = items[-1] in corpus.item[rows[-1] + 1 : rows[-1] + 2]
        carried = totals[-1] if goes_on else 0
        yield (totals / counts[items])[: len(items) - goes_on].astype(np.float16)


def _write_matrix(file: Location, height: int, blocks: Iterator[np.ndarray]) -> None:
    with file.writer() as stream:
        for number, block in enumerate(blocks):
            if number == 0:
                header = {"descr": "<f2", "fortran_order": False, "shape": (height, block.shape[1])}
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
    """Matrices are memory-mapped. Passages are read a piece at a time, and sorted by `row`."""

    def __init__(self, folder: Location, corpus: Corpus) -> None:
        self._folder, self.corpus = folder, corpus

    def __reduce__(self) -> tuple[type, tuple[Location, Corpus]]:
        return Embeddings, (self._folder, self.corpus)

    @cached_property
    def reviews(self) -> np.ndarray:
        """To be indexed by rows, as only those are fetched from an object store."""
        if self._folder.is_local:
            return self._matrix("reviews")
        return cast(np.ndarray, FetchedMatrix(self._folder / "reviews.npy"))

    def expect(self, reads: int) -> None:
        """For work that will read about so many review vectors, from all over the corpus."""
        matrix: object = self.reviews
        if isinstance(matrix, FetchedMatrix) and reads >= matrix.shape[0]:
            matrix.fetch_whole()  # in a few long requests

    @cached_property
    def digests(self) -> Digests:
        file = self._folder / _DIGESTS
        return Digests(**file.read_arrays()) if file.exists() else Digests.read_from(self.corpus)

    def items(self, scope: str) -> np.ndarray:
        """Each item's mean review vector, over its `train` or its `evidence` reviews."""
        return self._matrix(f"items_{scope}")

    def passages(self, shard: int) -> pa.Table:
        """The passages that may be cited, from `Corpus.sample`."""
        rows = self.corpus.sample(shard)
        return self.of(rows[self.corpus.evidence[rows]])

    def every_passage(self, shard: int, also: Sequence[int] | np.ndarray = ()) -> pa.Table:
        """With those of held-out reviews and of the rows `also`, for tuning and scoring."""
        return self.of(np.union1d(self.corpus.sample(shard), np.array(also, int)))

    def of(self, rows: np.ndarray) -> pa.Table:
        return pa.concat_tables(self.by_piece(rows)).sort_by("row")

    def by_piece(self, rows: np.ndarray) -> Iterator[pa.Table]:
        """One table or more."""
        corpus = self.corpus
        pieces = corpus.piece_starts.searchsorted(rows, "right") - 1
        files = np.unique(2 * pieces + ~corpus.evidence[rows]).tolist() or [0]
        for piece, held_out in (divmod(file, 2) for file in files):
            table = (
                self._folder / ("passages", "held_out")[held_out] / shard_file(piece)
            ).read_table()
            yield table.filter(np.isin(table["row"].to_numpy(), rows))

    def _matrix(self, name: str) -> np.ndarray:
        return np.asarray(np.load((self._folder / f"{name}.npy").local(), mmap_mode="r"))
