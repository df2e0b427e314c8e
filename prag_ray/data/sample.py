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
NEW = ("gale-tent", "Gale tent", "tent", "")  # in the catalogue, without a click or a review


def phrases() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


def taste_of(user: str) -> str:
    return TASTES[int(user.rpartition("-")[2]) % len(TASTES)]


def sample_files(shoppers: int = SHOPPERS) -> dict[str, bytes]:
    """The reviews, the catalogue and the events, as CSV files by name.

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
    return {
        "synthetic_reviews.csv": _csv(reviews),
        "synthetic_items.csv": _csv(_catalogue([*items, NEW], bank["categories"])),
        "synthetic_events.csv": _csv(
            _events([item[0] for item in items], len(bank["brands"]), shoppers)
        ),
    }


def _catalogue(
    items: list[tuple[str, ...]], categories: dict[str, str]
) -> list[tuple[object, ...]]:
    draw = random.Random(0)
    rows: list[tuple[object, ...]] = [("item", "title", "category", "brand", "price", "in_stock")]
    for place, (item, title, kind, _) in enumerate(items):
        price, in_stock = draw.randrange(30, 200) - 0.05, str(place % 7 != 3).lower()
        rows.append((item, title, categories[kind], title.split()[0], price, in_stock))
    return rows


def _events(items: list[str], brands: int, shoppers: int) -> list[tuple[object, ...]]:
    """Most clicks go on to the same brand's next kind of item. The rest favour popular items.

    Two visits in three are a shopper's who starts at their own brand. Some end in an order.
    """
    draw, others = random.Random(0), random.Random(1)
    odds = draw.sample([1 / (place + 2) for place in range(len(items))], len(items))
    events: list[tuple[object, ...]] = [("session", "item", "time", "user", "type")]
    for session in range(SESSIONS):
        place, user, buys = None, "", others.random() < 0.3
        for click in range(clicks := draw.randint(2, 5)):
            if place is None or draw.random() > 0.7:
                [place] = draw.choices(range(len(items)), odds)
            else:
                place = (place + brands) % len(items)
            if not click and session % 3:
                user = f"shopper-{others.randrange(place % brands, shoppers, brands):03d}"
            kind = "purchase" if buys and click >= clicks - 2 else "view"
            time = datetime(2025, 1, 1) + timedelta(hours=session, minutes=click)
            events.append((f"visit-{session:04d}", items[place], time.isoformat(), user, kind))
    return events


def _csv(rows: list[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
