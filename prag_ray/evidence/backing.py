"""Counts the support that a very large item's other reviews give to the points of its sample."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from prag_ray.data.reviews.passages import readable
from prag_ray.encode.embeddings import vectors_of
from prag_ray.evidence.nearest import Nearest
from prag_ray.evidence.points import SUPPORTERS
from prag_ray.evidence.stems import content

SHARED_WORDS = 0.3  # of the lead's content, by weight, that a supporter repeats


def repeats(lead: set[str], other: set[str], weights: Mapping[str, float]) -> bool:
    """Sentences that name the item are all near each other, so rare words must match too."""
    needed = SHARED_WORDS * math.fsum(weights[stem] for stem in lead)
    return math.fsum(weights[stem] for stem in lead & other) >= needed


def add_backers(
    points: list[dict[str, Any]],
    pieces: Iterable[pa.Table],
    authors: np.ndarray,
    cosine: float,
    weights: Mapping[str, float],
    sides: Callable[[pa.Table], np.ndarray],
) -> None:
    """`authors` has each row's user. `sides` gives a passage 1, −1, or 0 if it cannot be used."""
    index = Nearest(np.array([point["vector"] for point in points]))
    leads = [content(readable(point["citations"][0]["quote"])) for point in points]
    counted = [set(point["authors"]) for point in points]
    for piece in pieces:
        places, numbers = index.within(vectors_of(piece), cosine)
        near, places = np.unique(places, return_inverse=True)
        if not len(piece := piece.take(near)):
            continue
        found = piece.drop_columns("vector").to_pylist()
        stems, signs = [content(readable(passage["quote"])) for passage in found], sides(piece)
        for place, number in zip(places, numbers, strict=True):
            point, author = points[number], int(authors[found[place]["row"]])
            if (
                signs[place] == (1 if point["positive"] else -1)
                and author not in counted[number]
                and repeats(leads[number], stems[place], weights)
            ):
                counted[number].add(author)
                point["authors"].append(author)
                if len(point["authors"]) <= SUPPORTERS + 2:
                    point["citations"].append(found[place])
