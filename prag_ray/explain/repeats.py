"""Keeps a sentence from appearing twice in one list."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from prag_ray.evidence.points import Point
from prag_ray.explain.explanation import Explanation

Answer = TypeVar("Answer", bound=Explanation | None)


def without_repeats(
    word: Callable[[list[Explanation], list[list[Point]]], list[Answer]],
    blanks: list[Explanation],
    candidates: list[list[Point]],
) -> list[Answer]:
    """Words each pair, and again from its other points while its text repeats an earlier one."""
    answers = word(blanks, candidates)
    while again := second_choices(answers, candidates):
        found = word([blanks[place] for place in again], list(again.values()))
        for place, answer in zip(again, found, strict=True):
            answers[place], candidates[place] = answer, again[place]
    return answers


def second_choices(
    answers: Sequence[Explanation | None], candidates: Sequence[list[Point]]
) -> dict[int, list[Point]]:
    """For each answer of a list that repeats an earlier one's text, the points that are left."""
    firsts = {a.text: place for place, a in reversed(list(enumerate(answers))) if a}
    return {
        place: [
            point
            for point in candidates[place]
            if point.citations[0] != answer.citations[0] and point.evidence[0] not in firsts
        ]
        for place, answer in enumerate(answers)
        if answer and answer.text and firsts[answer.text] != place
    }
