import numpy as np

from prag_ray.encode.embeddings import vectors_of
from prag_ray.encode.encoder import unit


def test_matrices_are_the_plain_means_of_the_passages(snapshot):
    corpus, embeddings = snapshot.corpus, snapshot.embeddings
    for shard in range(corpus.shards):
        passages = embeddings.every_passage(shard)
        owners, vectors = passages["row"].to_numpy(), vectors_of(passages)
        means = [unit(vectors[owners == row].mean(0)) for row in corpus.rows(shard)]
        np.testing.assert_allclose(embeddings.reviews[corpus.rows(shard)], means, atol=1e-3)
        assert corpus.evidence[embeddings.passages(shard)["row"].to_numpy()].all()
    for item, stored in enumerate(embeddings.items("train")):
        reviews = embeddings.reviews[(corpus.item == item) & (corpus.part == 0)]
        np.testing.assert_allclose(stored, reviews.astype(float).mean(0), atol=1e-3)
