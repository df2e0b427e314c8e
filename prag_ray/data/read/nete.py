"""The data of the PRAG paper: `reviews.pickle`, and folds such as `1/train.index` beside it."""

import pickle
from collections.abc import Iterator
from typing import Any

from prag_ray.data.read.records import from_records
from prag_ray.data.read.streams import Reading, Stream, Unreadable
from prag_ray.data.storage.location import Location

PICKLE = "reviews.pickle"
_INDEXES = {"train": "train.index", "valid": "validation.index", "test": "test.index"}


def nete_files(place: Location) -> list[Location] | None:
    """The pickle and a fold's indexes. `place` is a fold, or else the first fold is taken."""
    if place.is_file():
        file, fold = place, place.parent / "1"
        if not file.name.lower().endswith((".pickle", ".pkl")):
            return None
    elif (place / PICKLE).exists():
        file, fold = place / PICKLE, place / "1"
    elif (place / _INDEXES["train"]).exists() and (place.parent / PICKLE).exists():
        file, fold = place.parent / PICKLE, place
    else:
        return None
    return [file, *(fold / name for name in _INDEXES.values() if fold.exists())]


def read_nete(files: list[Location], reading: Reading) -> Stream:
    """A review's id is its position, which is how the indexes name it."""
    splits: dict[str, str] = {}
    for split, file in zip(_INDEXES, files[1:], strict=False):
        splits |= dict.fromkeys(file.read_bytes().decode().split(), split)

    def records(*_: object) -> Iterator[dict[str, Any]]:
        reviews = pickle.loads(files[0].read_bytes())
        if strays := splits.keys() - map(str, range(len(reviews))):
            raise Unreadable(
                f"its fold names the review {min(strays)}, which it lacks. Get both again."
            )
        for position, review in enumerate(reviews):
            feature, _opinion, text, _side = review["template"]
            row = {name: str(review[name]) for name in ("user", "item", "rating")}
            row |= {"review_id": str(position), "text": text, "feature": feature}
            yield row | ({"split": splits.get(str(position))} if splits else {})

    try:
        return from_records(records, [None], reading)
    except (pickle.PickleError, EOFError, ImportError, LookupError, TypeError, ValueError) as error:
        raise Unreadable(
            f"not a whole list of NETE's reviews ({error!r}). Save other tables as CSV or Parquet."
        ) from None
