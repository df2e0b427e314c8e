"""What the first release erased stays erased, though the same file is now read otherwise."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from prag_ray.data.config import DataConfig
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.storage.location import Location

EXPORTS = Path(__file__).with_name("exports")
#: By file: the hashes that the first release stored on erasing the review with these words.
ERASED = json.loads(Path(__file__).with_name("erased.json").read_text())


@pytest.mark.parametrize("name", ERASED)
@pytest.mark.parametrize("headlines", [False, True])
def test_it_stays_erased_and_takes_no_other_with_it(tmp_path, name, headlines):
    def texts(erased):
        config, out = DataConfig(cite_headlines=headlines), tmp_path / str(bool(erased))
        write_corpus(Source(str(EXPORTS / name)), config, 0, Location.of(out), erased)
        return pq.read_table(out / "reviews")["text"].to_pylist()

    (erased := Erased()).hashes = set(ERASED[name]["hashes"])
    [gone] = set(texts(Erased())) - set(texts(erased))
    assert ERASED[name]["words"] in gone


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"user": ""}),
        ({"user": ""}, {"user": "nick"}),
        ({"user": ""}, {"user": "", "item": "sku"}),
    ],
)
def test_other_flags_bring_no_erased_review_back(tmp_path, before, after):
    (file := tmp_path / "a.csv").write_text(
        "item,sku,author,nick,text\na,x,u,U,Gone.\nb,y,v,V,Kept.\n"
    )
    old, new, erased = Location.of(tmp_path / "old"), Location.of(tmp_path / "new"), Erased()
    write_corpus(Source(str(file), before), DataConfig(), 0, old)
    (names := tmp_path / "b.csv").write_text(
        f"review_id\n{Corpus(old).reviews(0)['review_id'][0]}\n"
    )
    erased.take(Source(str(names)), Corpus(old))
    write_corpus(Source(str(file), after), DataConfig(), 0, new, erased)
    assert pq.read_table(tmp_path / "new/reviews")["text"].to_pylist() == ["Kept."]
