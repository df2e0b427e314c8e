"""Unpacks what a release stored. See `store_example.py`."""

import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def unpack(tmp_path, monkeypatch, cluster):
    """Given a format's number, makes its example the current folder."""

    def enter(number):
        with tarfile.open(Path(__file__).with_name("examples") / f"format-{number}.tar.xz") as file:
            file.extractall(tmp_path, filter="data")
        monkeypatch.chdir(tmp_path)
        return tmp_path

    return enter
