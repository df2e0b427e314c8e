"""The demo's synthetic shop. Each shopper has one planted taste, which a model should recover."""

import csv
import io
import random
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import yaml

TASTES = ("weight", "weather", "comfort", "price")
SHOPPERS = 120
REVIEWS_EACH = 9
SESSIONS = 1500


def phrases() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


def taste_of(user: str) -> str:
    return TASTES[int(user.rpartition("-")[2]) % len(TASTES)]


def sample_files(shoppers: int = SHOPPERS) -> dict[str, bytes]:
    """The reviews, the titles and the events, as CSV files by name.

    Each item fails in one respect. A shopper writes about their taste, sometimes about one other
    respect as well, and rates the item by how it meets that taste.
    """
    bank, draw = phrases(), random.Random(0)
    items = [
        (f"{brand}-{kind.split()[-1]}".lower(), f"{brand} {kind}", kind, draw.choice(TASTES))
        for kind in bank["kinds"]
        for brand in bank["brands"]
    ]
    reviews: list[tuple[object, ...]] = [("user", "item", "rating", "text")]
    for user in (f"shopper-{number:03d}" for number in range(shoppers)):
        taste = taste_of(user)
        for item, _, kind, flaw in draw.sample(items, REVIEWS_EACH):
            others = draw.sample([t for t in TASTES if t != taste], draw.random() < 0.4)
            opener = draw.choice(bank["openers"]).format(
                place=draw.choice(bank["places"]), month=draw.choice(bank["months"])
            )
            points = [draw.choice(bank["kinds"][kind][t][t == flaw]) for t in (taste, *others)]
            closer = draw.choice(bank["closers"]["unhappy" if taste == flaw else "happy"])
            if taste == flaw:
                rating = draw.choice((1, 2, 2))
            else:
                rating = 4 if flaw in others else draw.choice((4, 5, 5))
            reviews.append((user, item, rating, " ".join(filter(None, (opener, *points, closer)))))
    titles = [("item", "title"), *(item[:2] for item in items)]
    return {
        "synthetic_reviews.csv": _csv(reviews),
        "synthetic_items.csv": _csv(titles),
        "synthetic_events.csv": _csv(_events([item[0] for item in items], len(bank["brands"]))),
    }


def _events(items: list[str], brands: int) -> list[tuple[object, ...]]:
    """Most clicks go on to the same brand's next kind of item. The rest favour popular items."""
    draw = random.Random(0)
    odds = draw.sample([1 / (place + 2) for place in range(len(items))], len(items))
    events: list[tuple[object, ...]] = [("session", "item", "time")]
    for session in range(SESSIONS):
        place = None
        for click in range(draw.randint(2, 5)):
            if place is None or draw.random() > 0.7:
                [place] = draw.choices(range(len(items)), odds)
            else:
                place = (place + brands) % len(items)
            time = datetime(2025, 1, 1) + timedelta(hours=session, minutes=click)
            events.append((f"visit-{session:04d}", items[place], time.isoformat()))
    return events


def _csv(rows: list[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
