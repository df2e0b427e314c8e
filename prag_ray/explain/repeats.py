"""Keeps a sentence from appearing twice in one list."""

from collections.abc import Sequence

from prag_ray.evidence.points import Point
from prag_ray.explain.explanation import Explanation


def second_choices(
    answers: Sequence[Explanation], candidates: Sequence[list[Point]]
) -> dict[int, list[Point]]:
    """For each answer of a list that repeats an earlier one's text, the points that are left."""
    firsts = {answer.text: place for place, answer in reversed(list(enumerate(answers)))}
    return {
        place: [
            point
            for point in candidates[place]
            if point.citations[0] != answer.citations[0] and point.evidence[0] not in firsts
        ]
        for place, answer in enumerate(answers)
        if answer.text and firsts[answer.text] != place
    }
