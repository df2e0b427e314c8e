"""Stages side by side, in processes that stay warm."""

import os
import threading

import pytest

from prag_ray import UserError
from prag_ray.runtime.run import Run
from prag_ray.runtime.schedule import side_by_side
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.workspace import Workspace


def step(name, work):
    def write(_, out):
        work()
        (out / "done.json").write_json(True)
        return {}

    return lambda run: run.stage(name, write, str)


def test_independent_stages_overlap_and_a_reader_waits_for_both(tmp_path):
    meeting, seen = threading.Barrier(2, timeout=60), []
    with Run.on(Workspace(tmp_path), None, {}) as run:
        last = step("items", lambda: seen.extend(run.workspace.stages))
        both = {name: step(name, meeting.wait) for name in ("titles", "events")}
        side_by_side(run, {"items": last, **both})
    assert set(seen) == {"titles", "events"}


def test_a_failure_stops_what_waits_for_it_and_is_the_one_raised(tmp_path):
    def fail():
        raise UserError("the cause")

    reached = []
    steps = {"items": step("items", lambda: reached.append(1)), "titles": step("titles", fail)}
    with pytest.raises(UserError, match="the cause"), Run.on(Workspace(tmp_path), None, {}) as run:
        side_by_side(run, steps)
    assert not reached


def test_a_stage_cannot_read_what_the_plan_does_not_give_it(copy):
    with Run.on(Workspace(copy), None, {"keywords.epochs": 1}) as run:
        assert set(run.begin("keywords").reads.stages) == {"ingest", "embed"}


def test_a_later_stage_finds_the_process_of_an_earlier_one(cluster, tmp_path):
    def worker(device, threads):
        return lambda _: os.getpid()

    with Run.on(Workspace(tmp_path), None, {"compute.actors": 1}) as run:
        first, *later = (
            set(map_shards(run, "", worker, [0, 1], run.workspace.root / name, "cpu"))
            for name in "abcd"
        )
    assert len(first.union(*later)) <= 2
