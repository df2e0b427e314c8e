import pytest

from prag_ray import UserError
from prag_ray.data.read.source import Source
from prag_ray.data.submissions import UNLISTED, read_lists


def ranked(tmp_path, *rows):
    (file := tmp_path / "lists.csv").write_text("\n".join(["session,rank,item", *rows]))
    source = Source(str(file))
    with source.open(source.refuse) as batches:
        return read_lists(source, batches, ["a#1", "b#1"], ["007", "NA"], {"007", "NA", "x"})


def test_unknown_items_are_counted_and_keep_their_place(tmp_path):
    ranks, counts = ranked(tmp_path, "a#1,1,7", "a#1,2,x", "b#1,2,NA", "b#1,1,7", "c#1,1,y")
    assert ranks.tolist() == [UNLISTED, 2]
    assert (counts["unknown"], counts["unknown_example"], counts["others"]) == (2, "7", 1)


@pytest.mark.parametrize("item", ["0", ""])
def test_lists_without_any_item_of_the_log_are_refused(tmp_path, item):
    with pytest.raises(UserError, match=f"no item of the log; the first is '{item}'"):
        ranked(tmp_path, f"a#1,1,{item}", f"b#1,1,{item}")
