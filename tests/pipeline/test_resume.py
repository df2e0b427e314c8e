import os
import subprocess
import sys
import time

import pyarrow.parquet as pq

from prag_ray.pipeline.workspace import Workspace

#: For each stage, a file that shows that it is under way.
UNDER_WAY = {
    "ingest": "reviews/part-*",
    "embed": "done/[0-9]*",
    "retriever": "checkpoints/checkpoint_*/curve.json",
    "keywords": "status.json",
    "marginal": "done/[0-9]*",
    "explain": "done/[0-9]*",
    "evaluate": "done/[0-9]*",
}


def test_a_run_killed_in_every_stage_resumes_to_the_same_rows(
    shop, cluster, sample, small, tmp_path
):
    folder, log = tmp_path / "ws", tmp_path / "log"
    command = [sys.executable, "-m", "prag_ray", "run", folder, "--reviews", sample[0]]
    command += [f"--set={name}={value}" for name, value in small.items()]
    environment = os.environ | {"RAY_ADDRESS": cluster}
    finished = {}
    for stage, sign in UNDER_WAY.items():
        with (
            log.open("w") as out,
            subprocess.Popen(command, env=environment, stdout=out, stderr=out) as run,
        ):
            try:
                deadline = time.monotonic() + 300
                while not list(folder.glob(f"stages/{stage}/*/{sign}")):
                    assert run.poll() is None and time.monotonic() < deadline, log.read_text()
                    time.sleep(0.001 if stage == "ingest" else 0.01)
            finally:
                run.kill()
        if stage != "ingest":  # it can end within the wait
            assert stage not in Workspace(folder).stages
        finished |= {
            file: file.stat().st_mtime_ns for file in folder.glob(f"stages/{stage}/*/done/[0-9]*")
        }

    subprocess.run(command, env=environment, check=True, timeout=300)
    assert {file: file.stat().st_mtime_ns for file in finished} == finished
    for name in ("reviews", "explanations"):
        assert pq.read_table(folder / name) == pq.read_table(shop / name)
    assert (folder / "metrics.json").read_text() == (shop / "metrics.json").read_text()
