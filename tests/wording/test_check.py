import pytest

from prag_ray import UserError
from prag_ray.evidence.screen import is_printable, is_unsafe
from prag_ray.wording.check import Check
from prag_ray.wording.config import CheckConfig
from prag_ray.wording.grounding import is_grounded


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
    ],
)
def test_what_is_never_shown(text):
    assert is_unsafe(text)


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
    ],
)
def test_what_can_be_printed_as_it_is(text, printable):
    assert is_printable(text) == printable


def test_entailment_catches_what_the_words_alone_allow():
    premise = "The old strap was painful, but this one is soft."
    wordings = ["This strap is soft.", "This strap is painful.", premise.upper()]
    assert all(is_grounded(premise, wording) for wording in wordings)
    assert Check(CheckConfig()).passes([premise] * 3, wordings) == [True, False, True]


def test_the_check_refuses_a_model_that_cannot_judge():
    with pytest.raises(UserError, match=r"check\.model.*NLI"):
        Check(CheckConfig(model="sentence-transformers/all-MiniLM-L6-v2"))
