from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

EXPORTS = Path(__file__).with_name("exports")


@pytest.fixture
def ingested(prag, tmp_path, monkeypatch):
    """Runs `prag ingest` on files by role. Each is an export's name, or a name and its content."""
    monkeypatch.setattr("prag_ray.runtime.tracking.Tracker.log", lambda *_: None)
    monkeypatch.setattr("prag_ray.stages.ingest.stage.language_shares", lambda _: {})
    numbers = count()

    def path(file):
        if file in (export.name for export in EXPORTS.iterdir()):
            return EXPORTS / file
        name, content = ("table.csv", file) if isinstance(file, str) else file
        (made := tmp_path / f"{next(numbers)}-{name}").write_text(content, encoding="utf-8")
        return made

    def run(*flags, ws=None, **files):
        ws = ws or tmp_path / f"ws-{next(numbers)}"
        named = [part for role, file in files.items() for part in (f"--{role}", path(file))]
        status, printed = prag("ingest", ws, *named, "--set=data.split=none", *flags)
        tables = {
            name: pq.read_table(ws / name).to_pylist() if (ws / name).exists() else None
            for name in ("reviews", "rejected", "events", "rejected_events", "items")
        }
        sessions = {}
        for event in tables["events"] or ():
            sessions.setdefault(event["session"], []).append(event["item"])
        texts = sorted(review["text"] for review in tables["reviews"] or ())
        return SimpleNamespace(
            **tables, status=status, printed=printed, ws=ws, texts=texts, sessions=sessions
        )

    return run
