import json
import shutil

import pandas as pd

import prag_ray
from prag_ray.data.config import DataConfig, EventsConfig
from prag_ray.data.events.parsing import read_events
from prag_ray.data.read.source import Source


def test_the_routes_give_what_python_does_and_log_it(service, served):
    model, log = prag_ray.load(served), served.parent / "shown"
    session = [
        {"item": "alder-tent", "type": "add_to_cart"},
        "nothing",
        {"item": "fjell-bag", "type": "refund"},
    ]
    narrow = {"where": ["in_stock=true", "category=Camping"], "cap": {"brand": 1}, "k": 4}
    for route, body in [
        ("recommend", {"session": session, "exclude_seen": True, "fields": ["price"]} | narrow),
        ("recommend", {"session": session, "kind": "together"}),
        ("recommend", {"session": session, "candidates": ["fjell-bag", "alder-backpack"]}),
        ("recommend", {"session": [], "user": "shopper-001"}),
        ("related", {"items": ["alder-tent", "nothing"], "where": {"in_stock": True}}),
    ]:
        status, answer = service.ask(f"/v1/{route}", body)
        assert (status, all(row.pop("title") for row in answer["items"])) == (200, True)
        assert answer["items"] == getattr(model, route)(**body)
        assert answer["unknown"] == ["nothing"] * ("user" not in body)

    [file] = log.iterdir()
    last = json.loads(file.read_text().splitlines()[-1])
    assert (last["request_id"], last["items"][0]["item"]) == (
        answer["request_id"],
        answer["items"][0]["item"],
    )
    (log / "clicks.jsonl").write_text(
        json.dumps({"user": "u", "time": last["time"], "type": "click", "item": "a"})
    )
    file.with_name("both.json").write_text(file.read_text() + (log / "clicks.jsonl").read_text())
    read = read_events(
        Source(str(log / "both.json")), DataConfig(), EventsConfig(), lambda *_: None
    )
    assert read.table["item"].to_pylist() == ["a"]

    assert service.ask("/v1/related", {"items": ["alder-tent"], "where": "size=1"})[0] == 422
    [row] = service.ask("/v1/related", {"items": ["alder-tent"], "k": 1, "explain": True})[1][
        "items"
    ]
    assert row["explanation"]["item"] == row["item"]


def test_a_new_catalogue_reaches_the_service(service, served, sample, until):
    today = pd.read_csv(sample[1])
    today.loc[len(today)] = "heron-tent", "Heron tent", "Camping > Tents", "Heron", 20, True
    prag_ray.update(served, items=today)
    body = {"items": ["alder-tent"], "where": "price<25"}
    assert until(lambda: service.ask("/v1/related", body)[1]["items"])[0]["title"] == "Heron tent"
    assert until(lambda: service.ask("/v1/items?q=heron")[1]["items"])
    prag_ray.update(served, items=today[:-1])
    until(lambda: not service.ask("/v1/related", body)[1]["items"])
    shutil.rmtree(served / "stages/ranges")  # later tests give a catalogue of one row
    until(lambda: not service.ask("/v1/items?q=heron")[1]["items"])
