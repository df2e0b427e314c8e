from prag_ray.data.storage.location import Location
from prag_ray.evidence.citation import Citation
from prag_ray.evidence.points import Point
from prag_ray.explain.editor import edit
from prag_ray.wording.config import CheckConfig, ReaderConfig
from prag_ray.wording.language_model import starting_adapter
from prag_ray.wording.wordings import Wordings

FRENCH = "La chambre est très calme et le lit est vraiment confortable."


def test_the_editor_passes_over_stories_and_names_and_never_rewords_french(tmp_path):
    def point(*quotes, rewordable=True):
        citations = tuple(Citation(str(n), 0, len(quote), quote) for n, quote in enumerate(quotes))
        return Point(0, "positive", quotes[:1], (), citations, len(quotes), rewordable)

    story, named = "We flew in on a Monday.", "The guide Maria explains the history clearly."
    good = point("I thought the guide explains the history clearly", named)
    wordings = Wordings(
        Location.of(tmp_path), ReaderConfig(), CheckConfig(), starting_adapter(ReaderConfig())
    )
    candidates = [
        [point(story), point(named), good],
        [point(story)],
        [],
        [point(FRENCH, rewordable=False)],
    ]
    first, second, third, french = edit(candidates, wordings, 0.5, outcomes := {})
    assert first.text == "The guide explains the history clearly."
    assert (first.point.citations, first.point.support) == (good.citations[:1], 2)
    assert (second, third, french.text) == (None, None, FRENCH)
    assert list(outcomes.values()).count("") == len(outcomes) - 2
    assert edit(candidates, wordings, 0.5, outcomes) == [first, second, third, french]


def test_a_lone_remark_is_the_last_resort(tmp_path):
    def point(text, **counts):
        return Point(0, "positive", (text,), (), (Citation(text, 0, len(text), text),), 1, **counts)

    lone = point("The mattress is firm and supports the back.", lone=True)
    agreed = point("The windows keep out the noise of the street.", quality=0.45)
    adapter = starting_adapter(ReaderConfig())
    wordings = Wordings(Location.of(tmp_path), ReaderConfig(), CheckConfig(), adapter)
    shown = edit([[lone, agreed], [lone]], wordings, 0.2, {})
    assert [(found.point, found.kind) for found in shown] == [(agreed, "quoted"), (lone, "quoted")]
