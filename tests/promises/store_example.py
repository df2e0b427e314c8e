"""Stores the example of a format: python store_example.py examples/format-N.tar.xz

Run it with the tree of the release that brought the format first on PYTHONPATH. The example holds
the synthetic input files, a workspace with a registered version, results of `--to` and `--export`,
and some answers. Every path in it is rewritten to lie under /former.
"""

import json
import re
import runpy
import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from unittest.mock import patch

import prag_ray
from prag_ray.data.sample import sample_files

SMALL = {
    "retriever.width": 16,
    "retriever.epochs": 4,
    "keywords.epochs": 2,
    "keywords.vocabulary": 100,
    "evaluate.judged": 10,
    "gru4rec.units": 16,
    "gru4rec.epochs": 2,
    "gru4rec.negatives": 32,
    "ranker.trees": 10,
    "ranker.epochs": 1,
    "baskets.slates": 300,
    "baskets.trees": 10,
    "compute.actors": 1,
}
FILES = {
    "added.csv": "user,item,rating,text\nlate,alder-tent,5,The porch has room for two rucksacks.\n",
    "erased.csv": "user\nshopper-007\n",
    "pairs.csv": "user,item,note\nshopper-001,alder-tent,a\n,fjell-bag,b\nshopper-002,unknown,c\n",
    "sessions.csv": "session,item\na,alder-tent\na,alder-bag\nb,fjell-boots\n",
}
COMMANDS = [
    "ingest ws --reviews reviews.csv --items items.csv --events events.csv "
    + " ".join(f"--set {name}={value}" for name, value in SMALL.items()),
    "embed ws",
    "train ws",
    "update ws --add added.csv --remove erased.csv",
    "update ws --items items.csv",
    "run ws --register shop@live",
    "compare ws --systems prag --export out/splits",
    "explain ws --pairs pairs.csv --to out/explained",
    "explain ws --pairs pairs.csv --to out/explained.csv",
    "recommend ws --events sessions.csv --k 3 --to out/next --explain",
    "recommend ws --events sessions.csv --k 3 --to out/next.csv",
    "recommend ws --users all --k 2 --to out/customers.csv",
    "related ws --k 2 --to out/related",
    "summarize ws --to out/summaries.csv",
]


def make():
    for name, content in sample_files(shoppers=30).items():
        Path(name.removeprefix("synthetic_")).write_bytes(content)
    with Path("reviews.csv").open("a") as reviews:
        reviews.write("shopper-001,alder-bag,many,A row that is set aside.\n")
    for name, content in FILES.items():
        Path(name).write_text(content)
    for command in COMMANDS:
        try:
            with patch.object(sys, "argv", ["prag", *command.split()]):
                runpy.run_module("prag_ray")  # in this process, so that Ray starts once
        except SystemExit as end:
            assert not end.code, command
    model = prag_ray.load("ws")
    answers = {
        "explain": model.explain("alder-tent", user="shopper-001"),
        "summarize": model.summarize("alder-tent"),
        "recommend": model.recommend(["alder-tent", "alder-bag"], k=3),
        "related": model.related("alder-tent", kind="together", k=3),
    }
    Path("answers.json").write_text(json.dumps(answers, indent=2))


def without_paths(folder):
    for name in ("ray.log", ".lock"):
        (folder / "ws" / name).unlink(missing_ok=True)
    for file in folder.rglob("manifest.json"):
        file.write_text(file.read_text().replace(str(folder), "/former"))
    with closing(sqlite3.connect(database := folder / "ws/mlflow.db")) as store:
        script = "\n".join(store.iterdump()).replace(str(folder), "/former")
    database.unlink()
    with closing(sqlite3.connect(database)) as store:
        store.executescript(script)
    pattern = re.compile(b"|".join(re.escape(bytes(p)) for p in (folder, Path.home() / ".cache")))
    assert not [f for f in folder.rglob("*") if f.is_file() and pattern.search(f.read_bytes())]


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    with chdir(folder := Path(tempfile.mkdtemp()).resolve()):
        make()
    without_paths(folder)
    with tarfile.open(sys.argv[1], "w:xz", preset=9) as archive:
        archive.add(folder, ".", filter=anonymous)
    shutil.rmtree(folder)
