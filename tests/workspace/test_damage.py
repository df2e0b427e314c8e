"""A file that is cut short or lost is named, and a run makes it again."""

import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import prag_ray
from prag_ray.data.storage.damage import is_whole
from prag_ray.data.storage.location import Location
from prag_ray.workspace.workspace import Workspace


def cut(file, share=0.5):
    os.truncate(file, int(file.stat().st_size * share))
    return file


def in_stage(workspace, stage, name):
    return Workspace(workspace).folder(stage).local() / name


def test_every_kind_of_stage_file_shows_that_it_is_cut_short(copy):
    files = {file.suffix: file for file in (copy / "stages").rglob("[a-z]*.*")}
    assert len(files) == 6
    for file in files.values():
        assert is_whole(Location.of(file))
        for share in (0.99, 0.5, 0.001, 0):
            assert not is_whole(Location.of(cut(file, share))), (file, share)


@pytest.mark.parametrize(
    ("stage", "name"),
    [("embed", "reviews.npy"), ("retriever", "retriever.safetensors"), ("ranker", "ranker.txt")],
)
def test_a_reader_names_the_file(copy, prag, stage, name):
    file = cut(in_stage(copy, stage, name))
    with pytest.raises(prag_ray.UserError, match=f"{file}: damaged"):
        prag_ray.load(copy).recommend(["alder-tent"], explain=True)
    status, printed = prag("evaluate", copy)
    assert (status, f"{file}: damaged" in printed) == (2, True)


def test_a_run_makes_only_the_damaged_stages_again(copy, shop, prag):
    lost = in_stage(copy, "items", "items/part-00000.parquet")
    lost.unlink()
    files = [lost, cut(in_stage(copy, "evaluate", "metrics.json"))]
    cut(copy / "explanations/part-00000.parquet")
    for file in (copy / "stages/wordings").rglob("*.parquet"):
        cut(file)
    status, printed = prag("run", copy)
    assert (status, [f"{file} is damaged" in printed for file in files]) == (0, [True, True])
    before, after = Workspace(shop).stages, Workspace(copy).stages
    assert {s for s in before if before[s] != after[s]} == {"items", "evaluate", "report"}
    for table in ("items", "explanations"):
        assert pq.read_table(copy / table) == pq.read_table(shop / table)
    assert "damaged" not in prag("run", copy)[1]


def test_damage_inside_a_file_is_named_when_it_is_read(tmp_path):
    (file := tmp_path / "part-00000.parquet").write_bytes(b"PAR1" + b"\7" * 99 + b"\5\0\0\0PAR1")
    with pytest.raises(prag_ray.UserError, match=f"{file}: damaged"):
        Location.of(file).read_table()


def test_ray_that_cannot_start_gives_a_message(copy):
    command = [sys.executable, "-m", "prag_ray", "explain", copy, "--polarity", "negative"]
    environment = os.environ | {"RAY_OVERRIDE_RESOURCES": "not json"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "Ray could not start" in done.stderr
