"""Counts the deaths of workers on a shard, and finds the rows that cause them."""

from collections.abc import Callable, Sequence
from typing import Any

from prag_ray.data.storage.location import Location

SUSPICIOUS = 2  # deaths on a shard, after which its rows are tried apart
MOST_DEATHS = 4  # that no row can be blamed for
STRIKES = 2  # deaths on a row by itself, after which it is set aside
FANOUT = 8
MOST_ASIDE = 5  # of a shard's rows; with more, the rows are not the cause


class Quarantine:
    """One shard's record, in a file that outlives its workers."""

    def __init__(self, out: Location, shard: int) -> None:
        self._file = out / "tries" / str(shard)
        fresh: dict[str, Any] = {"run": None, "deaths": 0, "blamed": False, "searches": {}}
        self._state = self._file.read_json() if self._file.exists() else fresh

    def begin(self, run: str) -> bool:
        """Notes another try, unless there have been too many. A killed driver is no death."""
        state = self._state
        if state["run"] == run:
            state["deaths"] += not state["blamed"]
        else:
            state |= {"run": run, "deaths": 0}
            if self._aside() > MOST_ASIDE:
                state["searches"] = {}
            for search in state["searches"].values():
                search["strikes"] = 0
        state["blamed"] = False
        self._file.write_json(state)
        return state["deaths"] < MOST_DEATHS and self._aside() <= MOST_ASIDE

    def screen(self, count: int, probe: Callable[[slice], object], name: str = "") -> Sequence[int]:
        """The places, among `count` rows, to leave out. `probe` does the work for some of them.

        A range that kills is cut into smaller ones, so a bad row costs a few deaths.
        """
        searches = self._state["searches"]
        if name not in searches and self._state["deaths"] < SUSPICIOUS:
            return ()
        search = searches.setdefault(name, {"due": [[0, count]], "strikes": 1, "aside": []})
        while search["due"]:
            start, end = search["due"][0]
            if search["strikes"] >= (STRIKES if end - start == 1 else 1):
                step = -(-(end - start) // FANOUT)
                smaller = [[n, min(n + step, end)] for n in range(start, end, step)]
                search["aside"] += [start] * (len(smaller) == 1)
                search["due"][:1] = smaller * (len(smaller) > 1)
            else:
                search["strikes"] += 1
                self._file.write_json(self._state | {"blamed": True})
                probe(slice(start, end))
                del search["due"][0]
            search["strikes"] = 0
        self._file.write_json(self._state)
        return search["aside"]

    def _aside(self) -> int:
        return sum(len(search["aside"]) for search in self._state["searches"].values())
