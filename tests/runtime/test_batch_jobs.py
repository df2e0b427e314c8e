"""A batch job reads the last whole model, beside a writer and beside other jobs."""

import shutil

import pyarrow.parquet as pq
import pytest

from prag_ray.runtime import jobs
from prag_ray.workspace.workspace import Workspace


@pytest.fixture
def recommend(prag, copy, tmp_path):
    (file := tmp_path / "sessions.csv").write_text("session,item\na,alder-tent\n")
    return lambda to, *more: prag("recommend", copy, "--events", file, "--to", tmp_path / to, *more)


def before_writing(monkeypatch, act):
    """Once, when a job has all its shards."""
    write = jobs.write_answers

    def late(*arguments):
        monkeypatch.setattr(jobs, "write_answers", write)
        act()
        write(*arguments)

    monkeypatch.setattr(jobs, "write_answers", late)


def test_jobs_run_beside_a_writer_and_each_other(recommend, prag, copy, tmp_path, monkeypatch):
    others = []

    def run_others():
        Workspace(copy).sweep(erasing=True)  # as when an erasure is repeated
        others.append(recommend("first"))
        pairs = ("--pairs", tmp_path / "sessions.csv", "--to", tmp_path / "second")
        others.append(prag("explain", copy, *pairs, "--set", "compute.actors=2"))

    before_writing(monkeypatch, run_others)
    with Workspace(copy).writing():
        assert recommend("first")[0] == 0
    assert (others[0][0], "another job is writing there" in others[0][1]) == (2, True)
    assert (others[1][0], "not remembered" in others[1][1]) == (0, True)
    assert [len(pq.read_table(tmp_path / name)) for name in ("first", "second")] == [20, 1]
    assert not list((copy / "stages/jobs").iterdir())


def test_a_killed_job_keeps_its_shards_under_other_compute_settings(recommend, copy, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    before_writing(monkeypatch, interrupt)
    assert recommend("out")[0] != 0
    [marker] = copy.glob("stages/jobs/*/*/done/0")
    written, seen = marker.stat().st_mtime_ns, []
    before_writing(monkeypatch, lambda: seen.append(marker.stat().st_mtime_ns))
    assert recommend("out", "--set", "compute.actors=2")[0] == 0
    assert (seen, Workspace(copy).settings().compute.actors) == ([written], 2)


def test_a_job_whose_model_is_replaced_starts_again(recommend, prag, copy, tmp_path, monkeypatch):
    (titles := tmp_path / "titles.csv").write_text("item,title\nalder-tent,Renamed\n")

    def replace():
        assert prag("ingest", copy, "--items", titles)[0] == 0
        shutil.rmtree(copy / "stages/jobs")

    before_writing(monkeypatch, replace)
    status, printed = recommend("out")
    assert (status, "starts again" in printed) == (0, True)
    assert len(pq.read_table(tmp_path / "out")) == 20
