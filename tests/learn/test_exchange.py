import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch.distributed as dist

from prag_ray.learn import exchange

WORKERS = 3


def work(rank, folder):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", f"file://{folder}/group", world_size=WORKERS, rank=rank)
    exchange._MEMORY = folder / "memory"
    shared = exchange.Exchange.among_neighbours(50)
    for size in range(1, 51):
        shared.add_up(values := np.full(size, size * 10**rank, np.float32))
        assert (values == size * 111).all()
    exchange._MEMORY = folder / "memory" if rank else Path("/nowhere")
    assert exchange.Exchange.among_neighbours(50) is None


@pytest.mark.skipif(not Path("/dev/shm").exists(), reason="only Linux shares memory so")
def test_neighbours_get_each_turns_sum_or_all_do_without(tmp_path):
    (tmp_path / "memory").mkdir()
    command = [sys.executable, __file__]
    workers = [subprocess.Popen([*command, str(rank), tmp_path]) for rank in range(WORKERS)]
    try:
        assert [worker.wait(90) for worker in workers] == [0] * WORKERS
    finally:
        for worker in workers:
            worker.kill()
    assert not list((tmp_path / "memory").iterdir())


if __name__ == "__main__":
    work(int(sys.argv[1]), Path(sys.argv[2]))
