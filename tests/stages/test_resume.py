import csv
import json
import os
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest

from prag_ray.workspace.workspace import Workspace

#: For each stage, a file that shows that it is under way.
UNDER_WAY = {
    "ingest": "ingest/*/reviews/part-*",
    "embed": "embed/*/done/[0-9]*",
    "retriever": "training/models/checkpoints/checkpoint_*/curve.json",
    "marginal": "marginal/*/done/[0-9]*",
    "summaries": "summaries/*/done/[0-9]*",
    "explain": "explain/*/done/[0-9]*",
    "score": "score/*/done/[0-9]*",
}


@pytest.mark.slow
def test_neither_kills_nor_test_texts_change_an_explanation(shop, cluster, small, tmp_path):
    """One run serves both claims: it is killed at each step, and its test texts are garbled."""
    folder, log, changed = tmp_path / "ws", tmp_path / "log", tmp_path / "changed.csv"
    with changed.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["user", "item", "rating", "text"])
        for r in pq.read_table(shop / "reviews").to_pylist():
            text = f"Zebras hate it. {r['text'][::-1]}" if r["split"] == "test" else r["text"]
            writer.writerow([r["user"], r["item"], r["rating"], text])
    command = [sys.executable, "-m", "prag_ray", "run", folder, "--reviews", changed]
    brief = {"evaluate.agreement": False, "evaluate.pairs": 8}
    command += [f"--set={name}={value}" for name, value in (small | brief).items()]
    environment = os.environ | {"RAY_ADDRESS": cluster}
    finished = {}
    for stage, sign in UNDER_WAY.items():
        with (
            log.open("w") as out,
            subprocess.Popen(command, env=environment, stdout=out, stderr=out) as run,
        ):
            try:
                deadline = time.monotonic() + 300
                while not list(folder.glob(f"stages/{sign}")):
                    assert run.poll() is None and time.monotonic() < deadline, log.read_text()
                    time.sleep(0.001 if stage == "ingest" else 0.01)
            finally:
                run.kill()
        if stage != "ingest":  # it can end within the wait
            assert stage not in Workspace(folder).stages
        finished |= {
            file: file.stat().st_mtime_ns for file in folder.glob("stages/*/*/done/[0-9]*")
        }

    subprocess.run(command, env=environment, check=True, timeout=300)
    assert {file: file.stat().st_mtime_ns for file in finished} == finished
    for table in ("mentions", "summaries", "explanations"):
        assert pq.read_table(folder / table) == pq.read_table(shop / table)
    ours, theirs = (json.loads((f / "metrics.json").read_text()) for f in (folder, shop))
    assert ours["rating"] == theirs["rating"]
    assert ours["query"]["distance"] > theirs["query"]["distance"]  # the garbled texts were read
    assert ours["explanations"]["entail_n"] == ours["explanations"]["n"] > 0
