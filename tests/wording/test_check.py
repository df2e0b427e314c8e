import pytest
from transformers import AutoModelForSequenceClassification

from prag_ray import UserError
from prag_ray.encode.networks import classifier
from prag_ray.evidence.entailment import Entailment
from prag_ray.evidence.screen import flaw, is_printable
from prag_ray.wording.check import Check
from prag_ray.wording.config import CheckConfig
from prag_ray.wording.grounding import is_copy, is_grounded
from prag_ray.wording.names import Names


@pytest.mark.parametrize(
    ("premise", "wording", "grounded"),
    [
        ("I found it held its charge for 12 hours", "It holds its charge for 12 hours.", True),
        ("It holds its charge for 12 hours", "It holds its charge for 20 hours.", False),
        ("Fits my Alder tent", "It fits the Alden tent.", False),
        ("The seams are comfortable", "The seams are uncomfortable.", False),
        ("the seams dont leak", "The seams don’t leak.", True),
        ("The seams do not leak", "The seams leak.", False),
        ("The seams leak", "The seams do not leak.", False),
        ("Not only light but strong", "It is light and strong.", True),
        ("A noticable hum", "There is a noticeable hum.", True),
        ("I like the hood", "Everyone likes the hood.", False),
        ("The poles bend", "The poles always bend.", False),
        ("It kept me warm at −10", "It keeps you warm at 10.", False),
        ("It kept me warm at minus 10", "It keeps you warm at 10.", False),
        ("It kept me warm at −10", "It keeps you warm at -10.", True),
        ("The picks are .5 mm thick", "The picks are 5 mm thick.", False),
        ("I found it runs at 800-1500 rpm", "It runs at 800-1500 rpm.", True),
        ("It seems to cover the whole room", "It covers the whole room.", False),
        ("To me it seemed to cover the room", "It seems to cover the room.", True),
        ("The zip sometimes sticks", "The zip sticks.", False),
        ("The hood is deep, and it should last years", "The hood is deep.", True),
    ],
)
def test_a_wording_takes_everything_from_its_citation(premise, wording, grounded):
    assert is_grounded(premise, wording) == grounded


@pytest.mark.parametrize(
    "text",
    [
        "See example.com for the fix.",
        "Ask at desk@example.org today.",
        "Ring 555-0142 for a table.",
        "Ring +44 7700 900123 for a table.",
        "The zip is ♥♥♥♥ing useless.",
        "The zip is a piece of sh*t.",
        "Only an idiot would fit this zip.",
        "The zip is <script>fine</script>.",
        "The zip sucks.",
        "Book on (555) 010-0142.",
        "The tone is better than sex.",
        "The costumes show plenty of cleavage.",
    ],
)
def test_what_is_never_shown(text):
    assert flaw(text)


@pytest.mark.parametrize(
    "text",
    [
        "The vacuum sucks up pet hair.",
        "The story sucks you in.",
        "It removes soap scum.",
        "The Fn key is easy to reach.",
        "It fits 2015-2019 models.",
        "It runs at 800-1500 rpm.",
        "It replaces part 90915-10003 exactly.",
        "The setup is idiot-proof.",
        "The craps table is lively.",
        "The shitake broth is rich.",
        "It is light.Net weight is low.",
        "It runs 4K@60 without a hitch.",
    ],
)
def test_good_evidence_that_only_looks_unsafe(text):
    assert flaw(text) is None


def test_a_lost_sign_is_no_copy():
    assert is_copy("it works at -10", "It works at −10.")
    assert not is_copy("it works at -10", "It works at 10.")


@pytest.mark.parametrize(
    ("text", "printable"),
    [
        ("The bass is tight and it passes the US safety class.", True),
        ("The flame-retardant cover fits the I/O panel.", True),
        ("It cost $19.99 in 2024 and still works.", True),
        ("It keeps my feet dry.", False),
        ("We've found it roomy.", False),
        ("Also the hood is deep.", False),
        ("the hood is deep.", False),
        ("The hood is deep and", False),
        ("The hood is deep...", False),
        ("It is deep.", False),
        ("It gives a cool, bright.", False),
        ("The hood gets really.", False),
    ],
)
def test_what_can_be_printed_as_it_is(text, printable):
    assert is_printable(text) == printable


def test_entailment_catches_what_the_words_alone_allow():
    premise = "The old strap was painful, but this one is soft."
    wordings = ["This strap is soft.", "This strap is painful.", premise.upper()]
    assert all(is_grounded(premise, wording) for wording in wordings)
    assert Check(CheckConfig()).passes([premise] * 3, wordings) == [True, False, True]


def test_leaving_out_far_distances_changes_no_chance():
    fast = Entailment("check.model", model := CheckConfig().model, 1)
    tokenizer, plain = classifier(AutoModelForSequenceClassification, "check.model", model, "cpu")
    premises = [f"{'The zip is smooth. ' * n}The strap is soft." for n in (0, 20, 40)]
    expected = [
        plain(**tokenizer(p, "It is soft.", return_tensors="pt"))
        .logits.float()
        .softmax(1)[0, 1]
        .item()
        for p in premises
    ]
    assert fast.chances(premises, ["It is soft."] * 3) == pytest.approx(expected, abs=5e-3)


def test_a_text_leans_to_its_side():
    texts = ["The staff are lovely.", "It is very large.", "The staff are rude."]
    praise, neither, complaint = Check(CheckConfig()).leanings(texts)
    assert praise > 2 > neither > -1.7 > complaint


def test_the_check_refuses_a_model_that_cannot_judge():
    with pytest.raises(UserError, match=r"check\.model.*NLI"):
        Check(CheckConfig(model="sentence-transformers/all-MiniLM-L6-v2"))


def test_names_are_found_in_any_place_and_common_words_need_no_model():
    names = Names(CheckConfig())
    named = ["Mark was great.", "Ask for Will at the desk.", "Our guide Rahul knew it all."]
    common = ["The bed is comfortable.", "It sounds great and I like it."]
    assert names.found(named + common) == [True] * 3 + [False] * 2
    assert [names._is_common(text) for text in named + common] == [False] * 3 + [True] * 2
