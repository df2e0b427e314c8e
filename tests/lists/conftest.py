"""A shop of orders and a catalogue. Baskets keep to a colour, and customers to a few wares."""

import random

import pandas as pd
import pytest

import prag_ray

COLOURS = ["red", "blue", "green", "grey", "amber", "black", "white", "plum", "teal", "rust"]
WARES = ["mug", "plate", "bowl", "jug", "tray", "vase", "lamp", "rug", "towel", "apron"]
WARES += [f"{size} {ware}" for size in ("small", "large") for ware in WARES]
NEW = "teal-mug"


@pytest.fixture(scope="session")
def catalogue():
    return pd.DataFrame(
        {
            "sku": f"{colour}-{ware}".replace(" ", "-"),
            "name": f"{colour} {ware}",
            "category": f"Home > {'Kitchen' if n % 10 < 5 else 'Living'} > {ware.split()[-1]}s",
            "vendor": f"Maker {n % 4}",
            "price": f"${5 + n}.00",
            "availability": "in stock" if (n + c) % 3 else "out of stock",
            "tags": f"{colour}, gift" if n < 3 else colour,
        }
        for c, colour in enumerate(COLOURS)
        for n, ware in enumerate(WARES)
    )


@pytest.fixture(scope="session")
def orders(cluster, catalogue, tmp_path_factory):
    draw, lines = random.Random(0), []
    for order in range(900):
        user = draw.randrange(60)
        own = random.Random(user).sample(WARES, 6)
        colour = COLOURS[user % 10] if draw.random() < 0.7 else draw.choice(COLOURS)
        wares = {*draw.sample(own, 2), draw.choice(WARES)}
        items = sorted(f"{colour}-{ware}".replace(" ", "-") for ware in wares)
        lines += [(order, f"c{user}", item, 1e9 + order * 1e4) for item in items if item != NEW]
    events = pd.DataFrame(lines, columns=["order_id", "customer_id", "sku", "time"])
    folder = tmp_path_factory.mktemp("orders") / "ws"
    settings = {"baskets.slates": 900, "baskets.trees": 40, "events.min_item_events": 1}
    prag_ray.run(folder, events=events, items=catalogue, settings=settings)
    return folder


@pytest.fixture(scope="session")
def model(orders):
    return prag_ray.load(orders)
