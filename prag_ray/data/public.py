"""The public data sets, and their download."""

import http.client
import os
import re
import ssl
import urllib.request
import zlib
from collections.abc import Callable
from typing import NamedTuple
from urllib.error import HTTPError, URLError

from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError

_SNAP = "snap.stanford.edu/data/amazon/productGraph/categoryFiles"
_2018 = "mcauleylab.ucsd.edu/public_datasets/data/amazon_v2"
_2023 = "mcauleylab.ucsd.edu/public_datasets/data/amazon_2023/raw"
_NETWORK = (
    URLError,
    ConnectionError,
    TimeoutError,
    ssl.SSLError,
    http.client.HTTPException,
    EOFError,
)


class Published(NamedTuple):
    """`reviews` and `items` are addresses, with a place for the category."""

    credit: str
    example: str
    reviews: str
    items: str


SETS = {
    "amazon2014": Published(
        "He and McAuley, 2016; 5-core",
        "Musical_Instruments",
        f"{_SNAP}/reviews_{{}}_5.json.gz",
        f"{_SNAP}/meta_{{}}.json.gz",
    ),
    "amazon2018": Published(
        "Ni, Li and McAuley, 2019; 5-core",
        "Gift_Cards",
        f"{_2018}/categoryFilesSmall/{{}}_5.json.gz",
        f"{_2018}/metaFiles2/meta_{{}}.json.gz",
    ),
    "amazon2023": Published(
        "Hou and others, 2024",
        "All_Beauty",
        f"{_2023}/review_categories/{{}}.jsonl.gz",
        f"{_2023}/meta_categories/meta_{{}}.jsonl.gz",
    ),
}
#: Sets that have no address to download from, with where to get them and how to read them.
BY_HAND = {
    "nete": "PRAG's Movies and TV, TripAdvisor and Yelp, linked from github.com/lileipisces/NETE: "
    "--reviews FOLDER --trust-pickle",
    "yelp": "the Yelp Open Dataset: --reviews '*_review.json' --items '*_business.json'",
    "diginetica": "CIKM Cup 2016, track 2: --events train-item-views.csv",
    "retailrocket": "on Kaggle as retailrocket/ecommerce-dataset: --events events.csv",
    "30music": "among the prepared files of github.com/rn5l/session-rec: "
    "--events TRAIN.txt --test-events TEST.txt",
    "yoochoose": "RecSys Challenge 2015: --events yoochoose-clicks.dat",
    "otto": "on Kaggle as otto/recsys-dataset: --events otto-recsys-train.jsonl",
}


def addresses(name: str) -> dict[str, str]:
    """The URL for each of the flags `reviews` and `items`. `PRAG_MIRROR` goes before each host."""
    family, _, category = name.strip().partition("/")
    if how := BY_HAND.get(family.lower()):
        raise UserError(f"{name}: its publisher has no direct download. It is {how}")
    if not (found := SETS.get(family.lower())):
        raise UserError(f"{name}: no such data set. `prag fetch` lists them.")
    if not re.fullmatch(r"[A-Za-z_ ]+", category):
        raise UserError(f"{name}: name a category, as in {family}/{found.example}.")
    start = f"{mirror.rstrip('/')}/" if (mirror := os.environ.get("PRAG_MIRROR")) else "https://"
    files = {"reviews": found.reviews, "items": found.items}
    return {flag: start + file.format(category.replace(" ", "_")) for flag, file in files.items()}


def download(url: str, destination: Location, progress: Callable[[int, int | None], None]) -> None:
    """Writes the gzip file whole, or not at all. `progress` is told the bytes and their total."""
    try:
        with urllib.request.urlopen(url, timeout=60) as response, destination.writer() as out:
            total, unpacker = response.length, _GzipCheck()
            while block := response.read(2**16):
                unpacker.take(block)
                out.write(block)
                progress(out.tell(), total)
            if response.length or not unpacker.whole:
                raise EOFError("the download was cut short")
    except HTTPError as error:
        mend = "Check the category's name" if error.code == 404 else "Try again later"
        raise UserError(f"{url}: the server answered {error.code}. {mend}.") from None
    except zlib.error:
        raise UserError(f"{url}: not a gzip file. Open the address in a browser.") from None
    except _NETWORK as error:
        cause = getattr(error, "reason", error)
        raise UserError(f"{url}: {cause}. Check the network, and try again.") from None


class _GzipCheck:
    """A server need not state a length, and may send a page in place of the file."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(31)

    @property
    def whole(self) -> bool:
        return self._member.eof

    def take(self, block: bytes) -> None:
        while block:
            if self._member.eof:
                self._member = zlib.decompressobj(31)
            self._member.decompress(block)
            block = self._member.unused_data
