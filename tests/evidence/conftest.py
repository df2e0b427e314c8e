"""The stages from reviews to points, with real models and in this process."""

import csv
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from prag_ray.data.config import DataConfig
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import EncoderConfig
from prag_ray.encode.embeddings import Embeddings, embedded, join_matrices, write_piece
from prag_ray.encode.encoder import warm_encoder
from prag_ray.evidence.config import PointsConfig, TopicsConfig
from prag_ray.evidence.entailment import warm_entailment
from prag_ray.evidence.grouping import Grouper
from prag_ray.evidence.mentions.finder import Finder
from prag_ray.evidence.mentions.tagger import Taggers
from prag_ray.evidence.mentions.verdicts import Clauses, tagged
from prag_ray.evidence.points import Pool


@pytest.fixture
def read(tmp_path):
    folders = (tmp_path / str(number) for number in count())

    def run(*reviews, names=(), oldest=None, shard_reviews=2000, kept=()):
        """A review is a text, or a rating, a text and perhaps a date. User n wrote the nth."""
        (folder := next(folders)).mkdir()
        given = [(review,) if isinstance(review, str) else review for review in reviews]
        columns = [["text"], ["rating", "text"], ["rating", "text", "time"]][len(given[0]) - 1]
        with (folder / "reviews.csv").open("w", newline="", encoding="utf-8") as file:
            rows = [(f"{number:04d}", "item", *review) for number, review in enumerate(given)]
            csv.writer(file).writerows([("user", "item", *columns), *rows])
        out, data = Location.of(folder), DataConfig(split="none", shard_reviews=shard_reviews)
        write_corpus(Source(str(folder / "reviews.csv")), data, 0, out)

        corpus, tagger = Corpus(out), Taggers("cpu", 1)
        encoder, clauses = warm_encoder(EncoderConfig(), "cpu", 1), Clauses(out, corpus)
        for piece in range(corpus.pieces):
            passages = embedded(corpus, corpus.piece_rows(piece), encoder)
            write_piece(corpus, piece, passages, out)
            clauses.write(piece, tagged(passages, corpus, tagger))
        join_matrices(corpus, out)
        sample, config = clauses.of(np.arange(len(corpus.item))), PointsConfig()
        Finder.fit(sample, corpus, TopicsConfig(names=names), tagger).save(out)
        finder, embeddings = Finder.load(out), Embeddings(out, corpus)
        entails = warm_entailment("points.model", config.model, 1024, "cpu").chances
        tables = Grouper(
            clauses,
            embeddings,
            finder,
            entails,
            config,
            ("en",),
            oldest,
            lambda _, quote: quote in kept,
        ).tables(0)

        by_id = {review["review_id"]: review for review in corpus.reviews(0).to_pylist()}
        mentions = [
            (int(review["user"]), m["topic"], m["polarity"], review["text"][m["start"] : m["end"]])
            for m in tables.mentions.to_pylist()
            for review in [by_id[m["review_id"]]]
        ]
        return SimpleNamespace(
            finder=finder,
            embeddings=embeddings,
            mentions=sorted(set(mentions), key=str),
            points={point["claim"]: point for point in tables.points.to_pylist()},
            pool=Pool(tables.points, tables.tallies, 0, len(given)),
            left_out={row["reason"]: row["clauses"] for row in tables.left_out.to_pylist()},
        )

    return run
