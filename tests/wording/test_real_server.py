"""`prag run` against transformers' own OpenAI-compatible server, with a small chat model."""

import re
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from loopback import free_port

from prag_ray.wording.grounding import is_grounded

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def url():
    address = ["--host", "127.0.0.1", "--port", str(port := free_port())]
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, *address]
    with subprocess.Popen([*command, "--device", "cpu", "--dtype", "float32"]) as process:
        try:
            end = time.monotonic() + 300
            while process.poll() is None and time.monotonic() < end:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


@pytest.mark.slow
def test_a_run_completes_and_prints_only_what_its_citations_say(
    url, cluster, sample, small, prag, tmp_path
):
    reviews = pd.read_csv(sample[0])
    reviews[reviews["item"].isin(reviews["item"].unique()[:2])].to_csv(
        tmp_path / "r.csv", index=False
    )
    remote = {
        "url": url,
        "model": MODEL,
        "concurrency": 2,
        "max_tokens": 30,
        "timeout_seconds": 300,
    }
    given = small | {f"remote.{name}": value for name, value in remote.items()}
    flags = [f"--set={name}={value}" for name, value in given.items()]
    status, printed = prag("run", tmp_path / "ws", "--reviews", tmp_path / "r.csv", *flags)
    assert status == 0, printed
    assert re.search(r"remote +[1-9]\d* requests: [1-9][\d,]* tokens in, [1-9]", printed)
    rows = pd.read_parquet(tmp_path / "ws/summaries").dropna(subset="text")
    assert len(rows) >= 4
    assert all(is_grounded(row.citations[0]["quote"], row.text) for row in rows.itertuples())
