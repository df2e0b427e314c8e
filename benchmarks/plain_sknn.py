"""SKNN with dictionaries and sets: the slow, obvious version that the fast one is held against."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence


class PlainSknn:
    def __init__(self, sessions: Iterable[Sequence[int]], neighbours: int, sample: int) -> None:
        self._sets = [set(session) for session in sessions]
        self._holders: dict[int, set[int]] = defaultdict(set)
        for number, items in enumerate(self._sets):
            for item in items:
                self._holders[item].add(number)
        self._neighbours, self._sample = neighbours, sample

    def scores(self, session: Sequence[int]) -> Counter[int]:
        own = set(session)
        newest = sorted(set().union(*(self._holders[item] for item in own)), reverse=True)
        similar = {
            n: math.sqrt(len(own & self._sets[n]) ** 2 / (len(own) * len(self._sets[n])))
            for n in newest[: self._sample]
        }
        scores = Counter[int]()
        for n in sorted(similar, key=similar.__getitem__, reverse=True)[: self._neighbours]:
            for item in self._sets[n]:
                scores[item] += similar[n]
        return scores
