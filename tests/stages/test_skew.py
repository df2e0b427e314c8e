"""An item far larger than a shard, at a scale of one to a hundred."""

import numpy as np
import pytest

from prag_ray.data.config import DataConfig
from prag_ray.data.read.source import Source
from prag_ray.data.reviews import corpus as corpora
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import EncoderConfig
from prag_ray.encode.embeddings import Embeddings, embedded, join_matrices, write_piece
from prag_ray.encode.encoder import Encoder, unit
from prag_ray.evidence import grouping
from prag_ray.evidence.classifiers import Classifiers
from prag_ray.evidence.config import PointsConfig
from prag_ray.evidence.nearest import Nearest


def test_a_large_item_is_read_in_pieces_and_all_its_support_counts(snapshot, tmp_path, monkeypatch):
    for module in (corpora, grouping):
        monkeypatch.setattr(module, "SAMPLE", 10)
    said = ["The bed is very comfortable and soft.", "The pool is warm and spotless."]
    rows = [f"u{n},big,5,{said[n % 3 == 0]}" for n in range(300)] + ["u0,small,5,The bar is cosy."]
    (tmp_path / "reviews.csv").write_text("\n".join(["user,item,rating,text", *rows]))
    out, config = Location.of(tmp_path), DataConfig(split="none", shard_reviews=40)
    write_corpus(Source(str(tmp_path / "reviews.csv")), config, 0, out)
    corpus, encoder = Corpus(out), Encoder(EncoderConfig())
    assert np.diff(corpus.piece_starts).max() < 80
    for piece in range(corpus.pieces):
        write_piece(corpus, piece, embedded(corpus, corpus.piece_rows(piece), encoder), out)
    join_matrices(corpus, out)
    embeddings = Embeddings(out, corpus)
    means = [embeddings.reviews[:300].astype(float).mean(0), embeddings.reviews[300]]
    np.testing.assert_allclose(embeddings.items("evidence"), means, atol=1e-3)

    sample, classifiers = embeddings.passages(0), Classifiers.load(snapshot.folder("points"))
    assert len(sample) == 11
    grouper = grouping.Grouper(corpus, classifiers, PointsConfig(), ("en",))
    points = [p for p in grouper.points(sample, embeddings.by_piece).to_pylist() if p["item"] == 0]
    assert {p["citations"][0]["quote"]: len(p["authors"]) for p in points} == {
        said[0]: 200,
        said[1]: 100,
    }
    for point in points:
        cited = [corpus.user[corpus.find(c["review_id"])] for c in point["citations"]]
        assert cited == point["authors"][:4]


def test_faiss_finds_nearly_all_that_exact_search_does(snapshot):
    vectors = unit(snapshot.embeddings.reviews.astype(np.float32))
    found, exact = (
        Nearest(vectors[::2].copy()).within(vectors, 0.75),
        vectors @ vectors[::2].T > 0.75,
    )
    assert exact[found].mean() == pytest.approx(1, abs=1e-3)
    assert len(found[0]) / exact.sum() > 0.95
