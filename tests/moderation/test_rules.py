import pytest

from prag_ray import UserError
from prag_ray.data.storage.location import Location
from prag_ray.evidence.citation import Citation
from prag_ray.moderation.decision import Decision, now, sentence_id
from prag_ray.moderation.record import Record
from prag_ray.moderation.rules import Banned, Rules

QUOTE = "The zip is smooth, but the poles bend in any wind."


def decided(verb, quote=QUOTE, text=QUOTE):
    return Decision(
        now(), verb, sentence_id("tent", quote, text), "tent", "negative", text, "", "r1", quote
    )


@pytest.mark.parametrize(
    ("phrase", "text", "banned"),
    [
        ("cure", "It CURED the rash.", True),
        ("cure", "The strap is secure.", False),
        ("clinically proven", "A clinically-proven formula.", True),
        ("100%", "It is 100 % safe.", True),
        ("100%", "It gives 100 watts.", False),
        ("heil*", "Die Salbe hat es geheilt.", False),
        ("heil*", "Eine heilende Salbe.", True),
        ("guérit", "Elle gue\u0301rit tout.", True),
        ("治る", "すぐに治るクリーム", True),
        ("a.b (c", "Nothing of the kind.", False),
    ],
)
def test_banned_phrases(phrase, text, banned):
    assert (text in Banned([phrase])) == banned


@pytest.mark.parametrize(
    ("review_id", "quote", "barred"),
    [
        ("other", "the zip is smooth but the poles bend in any wind!", True),
        ("other", "the poles bend in any wind.", True),
        ("r1", "The zip is smooth", True),
        ("other", "The zip is smooth", False),
    ],
)
def test_a_hidden_quotation_stays_hidden_however_it_is_cut(review_id, quote, barred):
    rules = Rules([decided("hide")])
    assert rules.of("tent").bars(Citation(review_id, 0, len(quote), quote)) == barred
    assert rules.of("stove") is None


def test_the_latest_decision_stands_and_an_approval_keeps_to_its_side():
    lead = Citation("r1", 0, len(QUOTE), QUOTE)
    rules = Rules([decided("hide"), decided("approve")], approved_only=True).of("tent")
    assert [rules.admits(lead, QUOTE, side) for side in ("negative", "positive")] == [True, False]
    assert Rules([decided("hide"), decided("clear")]).of("tent") is None


def test_decisions_hold_while_their_workspace_is_away_and_a_damaged_file_is_named(tmp_path):
    (folder := tmp_path / "ws").mkdir()
    (folder / "manifest.json").write_text("{}")
    (record := Record(Location.of(folder))).add([decided("hide")])
    (folder / "decisions/notes.parquet").write_text("the user's own")
    assert record.rules().of("tent")
    folder.rename(away := tmp_path / "away")
    assert record.rules().of("tent")
    next((away / "decisions").glob("2*")).write_bytes(b"PAR1")
    with pytest.raises(UserError, match="damaged, and without it hidden sentences"):
        Record(Location.of(away)).rules()
