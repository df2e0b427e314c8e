import os
from functools import partial

import pytest

from prag_ray import UserError
from prag_ray.data.storage.location import Location
from prag_ray.encode.batches import by_length
from prag_ray.runtime.quarantine import Quarantine
from prag_ray.runtime.run import Run
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.workspace import Workspace


@pytest.mark.parametrize("poison", [set(), {0}, {1999}, {7, 8, 1000}])
def test_the_rows_that_kill_are_found_in_a_few_deaths(tmp_path, poison):
    def work(rows):
        if poison & set(rows):
            raise SystemExit

    for deaths in range(100):  # noqa: B007
        assert Quarantine(Location.of(tmp_path), 0).begin("run")
        try:
            aside = Quarantine(Location.of(tmp_path), 0).screen(
                2000, lambda s: work(range(2000)[s])
            )
            work(set(range(2000)) - set(aside))
            break
        except SystemExit:
            continue
    assert (set(aside), deaths <= 7 * len(poison)) == (poison, True)


def test_workers_that_die_cost_a_row_or_else_give_a_message(cluster, tmp_path):
    def worker(out, device, threads):
        def work(shard):
            def read(rows):
                return (
                    os._exit(1) if (shard, 1) in {(2, row) for row in rows} or shard == 3 else rows
                )

            aside = (
                Quarantine(out, shard).screen(3, lambda s: read(range(3)[s])) if shard < 3 else ()
            )
            return read([row for row in range(3) if row not in aside])

        return work

    out = Location.of(tmp_path / "out")
    with Run.on(Workspace(tmp_path / "ws"), None, {"compute.actors": 1}) as run:
        assert map_shards(run, "", partial(worker, out), [1, 2], out, "cpu") == [[0, 1, 2], [0, 2]]
        with pytest.raises(UserError, match="keep dying on shard 3"):
            map_shards(run, "", partial(worker, out), [3], out, "cpu")


def test_batches_shrink_when_memory_runs_out():
    import torch

    sizes = []

    def run(batch):
        if len(batch) > 3:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        sizes.append(len(batch))
        return batch

    assert by_length(run, range(12), [10] * 12, 120) == list(range(12))
    assert sizes == [3, 3, 3, 3]
