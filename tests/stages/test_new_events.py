import json

import numpy as np
import pandas as pd
import pytest

import prag_ray
from prag_ray.data.read.source import Source
from prag_ray.runtime.run import Run
from prag_ray.sessions.scorers.gru4rec import WEIGHTS
from prag_ray.stages.affinity import train_affinity
from prag_ray.stages.gru4rec import _first
from prag_ray.stages.ingest.stage import ingest
from prag_ray.stages.warm_start import last_recommender
from prag_ray.workspace.inputs import Given
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace


@pytest.fixture
def tonight(shop):
    """The log less its first session, and with 300 in which a new lamp follows a tent."""
    events = pd.read_parquet(shop / "events").drop(columns="split")
    later = pd.DataFrame(
        {"session": f"new-{n}", "item": item, "user": "latecomer", "type": "cart"}
        | {"time": events.time.max() + pd.Timedelta(minutes=n + 1, seconds=step)}
        for n in range(300)
        for step, item in enumerate(("alder-tent", "aaa-lamp"))
    )
    first = events.session == events.session[0]
    return pd.concat([events[~first], later]), int(first.sum())


def vector(folder, item):
    snapshot = Snapshot.complete(Workspace(folder), model="recommender")
    rows = (snapshot.folder("refit") / WEIGHTS).read_arrays()["items"]
    return rows[snapshot.log.items.codes([item])[0]]


def test_new_clicks_count_under_the_old_weights(copy, shop, tonight, prag, tmp_path):
    events, removed = tonight
    doubtful = {
        "Give the whole export, or add --force": events[len(events) // 4 :],
        "no column 'user'": events.drop(columns="user"),
        "holds orders": events.assign(
            type="purchase", time=events.groupby("session").time.transform("min")
        ),
    }
    stood = Workspace(copy).manifest, set(copy.glob("stages/*/*"))
    for message, table in doubtful.items():
        with pytest.raises(prag_ray.UserError, match=message):
            prag_ray.update(copy, events=table)
        assert (Workspace(copy).manifest, set(copy.glob("stages/*/*"))) == stood

    events.to_csv(file := tmp_path / "tonight.csv", index=False)
    status, printed = prag("update", copy, "--events", file)
    assert (status, f"600 events added, {removed} removed" in printed) == (0, True), printed
    assert "no test sessions" not in printed
    model = prag_ray.load(copy)
    for listed in (
        model.recommend(["alder-tent"], k=3),
        model.related("alder-tent", kind="together", k=3),
        model.recommend([], user="latecomer", k=3),
    ):
        assert "aaa-lamp" in [row["item"] for row in listed]
    assert model.recommend(["fjell-tent"], k=1, explain=True)[0]["item"] == "fjell-backpack"
    np.testing.assert_array_equal(vector(copy, "fjell-tent"), vector(shop, "fjell-tent"))
    np.testing.assert_allclose(vector(copy, "aaa-lamp"), vector(shop, "alder-tent"), atol=1e-3)
    ours, theirs = (json.loads((folder / "metrics.json").read_text()) for folder in (copy, shop))
    assert (ours, (copy / "report.html").exists()) == (theirs, True)
    assert all(len(list((copy / "stages" / s).iterdir())) == 1 for s in ("events", "refit"))

    stood = Workspace(copy).stages
    assert prag_ray.update(copy, events=file) == {"events": {"added": 0, "removed": 0}}
    assert (prag("ingest", copy)[0], Workspace(copy).stages) == (0, stood)
    with Run.on(Workspace(copy), None, {}) as run:
        assert _first(run.snapshot, last_recommender(run))._figures["warm"]


def test_a_longer_log_goes_on_from_weights_that_have_not_seen_its_tests(copy, tonight, tmp_path):
    def is_warm(events):
        events.to_csv(file := tmp_path / "tonight.csv", index=False)
        ingest(run, Given(events=Source(str(file))))
        return _first(run.snapshot, last_recommender(run))._figures["warm"]

    with Run.on(Workspace(copy), None, {}) as run:
        assert not is_warm(tonight[0][: len(tonight[0]) // 2])
        assert is_warm(tonight[0])
        train_affinity(run)
        assert run.workspace.stages["affinity"]["counts"]["warm"]
