"""A filter that passes 1% of the catalogue, against none: python benchmarks/filter_speed.py DIR

DIR is a copy of a trained workspace. It is given a catalogue with a column of 100 random shelves.
"""

import sys
import time

import numpy as np
import pandas as pd

import prag_ray

SESSIONS, K = 500, 20


def main(folder: str) -> None:
    items, events = (pd.read_parquet(f"{folder}/{name}") for name in ("items", "events"))
    shelves = np.random.default_rng(0).permutation(len(items)) % 100
    prag_ray.update(folder, items=items.assign(category=[f"shelf {n}" for n in shelves]))
    model, sessions = prag_ray.load(folder), events.groupby("session", sort=False).item.agg(list)
    for kind in ("next", "together"):
        seconds: dict[bool, list[float]] = {False: [], True: []}
        for number, session in enumerate(sessions[-SESSIONS:]):
            for narrow in (False, True)[:: 1 if number % 2 else -1]:
                shelf, started = f"shelf {number % 100}", time.perf_counter()
                where = [f"category={shelf}"] * narrow
                rows = model.recommend(
                    session[:5], k=K, kind=kind, where=where, fields=["category"]
                )
                seconds[narrow].append(time.perf_counter() - started)
                assert len(rows) == K and (not narrow or {r["category"] for r in rows} == {shelf})
        plain, filtered = (np.median(times) * 1000 for times in seconds.values())
        print(f"{kind}: {plain:.2f} ms, filtered {filtered:.2f} ms, {filtered / plain:.2f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])
