"""Whatever goes wrong in `prag ingest`, the workspace stays as it was."""

import errno
from itertools import count

import pytest

from prag_ray.data.storage.location import Location


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and "mlflow" not in str(file))
    return {file: file.read_bytes() for file in files}


@pytest.fixture
def ws(prag, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text("item,text\na,Holds heat.\n")
    (tmp_path / "new.csv").write_text("Ware,Note,text\nb,4,Pours well.\n")
    (tmp_path / "titles.csv").write_text("item,title\nb,Pot\n")
    assert prag("ingest", "ws", "--reviews", "old.csv")[0] == 0
    return tmp_path / "ws"


NEW = ("ingest", "ws", "--reviews", "new.csv", "--items", "titles.csv", "--column", "item=Ware")


def test_a_named_column_may_be_in_only_one_file_but_must_be_in_one(prag, ws):
    before = contents(ws)
    status, printed = prag(*NEW, "--column", "rating=Nota")
    assert (status, "--column rating=Nota: no file" in printed) == (2, True)
    assert contents(ws) == before
    status, printed = prag(*NEW)
    assert (status, "among Note, add --column rating=NAME" in printed) == (0, True)


def test_a_disk_that_fills_at_any_write_before_the_commit(prag, ws, monkeypatch):
    before, write = contents(ws), Location.writer
    for room in count():
        writes = count()

        def filling(file, room=room, writes=writes):
            if next(writes) >= room and file.name != "views.json":
                raise OSError(errno.ENOSPC, "No space left on device")
            return write(file)

        monkeypatch.setattr(Location, "writer", filling)
        status, printed = prag(*NEW)
        if status == 0:
            break
        assert (status, "No space is left" in printed) == (2, True)
        assert contents(ws) == before
    assert room > 10


def test_an_endless_session_gets_a_warning(prag, tmp_path):
    rows = "".join(f"bot,i{n % 7},{n}\n" for n in range(1500))
    (tmp_path / "log.csv").write_text(f"session,item,time\n{rows}")
    status, printed = prag("ingest", tmp_path / "ws", "--events", tmp_path / "log.csv")
    assert (status, "over 1,000 events, and the longest 1,500" in printed) == (0, True)
