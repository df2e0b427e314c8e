import pytest

from prag_ray import UserError
from prag_ray.data.read.source import Source
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.output import write_csv
from prag_ray.evidence.examples import bundled_passages
from prag_ray.evidence.screen import is_personal
from prag_ray.wording.readers.reader import DECLINE
from prag_ray.wording.tuning.corrections import read_examples, to_table
from prag_ray.wording.tuning.examples import Example


def test_every_bundled_reason_has_an_impersonal_rewrite():
    passages = bundled_passages()
    assert len({passage.text for passage in passages}) > 4000
    for passage in passages:
        assert bool(passage.rewrite) == (passage.label in ("praise", "complaint")), passage
        assert not is_personal(passage.rewrite), passage


def test_examples_survive_a_spreadsheet_file(tmp_path):
    examples = [
        Example("positive", ("zip", "hood"), "=light, strong", "It is light."),
        Example("negative", (), "Hm.", ""),
    ]
    table = to_table(examples)
    write_csv(table.schema, table.to_batches(), Location.of(tmp_path / "a.csv"))
    assert "'=light" in (tmp_path / "a.csv").read_text()
    assert read_examples(Source(str(tmp_path / "a.csv"))) == [
        examples[0],
        examples[1]._replace(text=DECLINE),
    ]


def test_a_bad_row_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("polarity,evidence,text\nPositive,A,B\ngood,A,B\n")
    with pytest.raises(UserError, match="row 2"):
        read_examples(Source(str(tmp_path / "a.csv")))
