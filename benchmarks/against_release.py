"""A command beside an earlier commit: python benchmarks/against_release.py COMMIT demo|run [FLAG …]

Each tree first runs the demo, untimed, unless WARM=1 says that this has been done: that downloads
and converts the models, and compiles the kernels. The workspaces' tables are compared afterwards,
and kept in the folder KEEP if that is set.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
RELEASE = "e05ced6"
TABLES = ("reviews", "items", "events", "explanations")


def tree_of(commit: str) -> Path:
    """It is kept, with its compiled kernels."""
    if not (tree := Path(tempfile.gettempdir(), f"prag-ray-{commit}")).exists():
        archive = subprocess.check_output(["git", "archive", commit, "prag_ray"], cwd=ROOT)
        tree.mkdir()
        subprocess.run(["tar", "-x"], input=archive, cwd=tree, check=True)
    return tree


def seconds(tree: Path, *arguments: object) -> float:
    """Ray's workers import from the driver's folder, so the command runs in its tree."""
    command = [sys.executable, "-m", "prag_ray", *map(str, arguments)]
    started, environment = time.perf_counter(), os.environ | {"PYTHONPATH": str(tree)}
    subprocess.run(command, cwd=tree, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main(commit: str, command: str, *flags: str) -> None:
    flags = tuple(str(Path(flag).absolute()) if Path(flag).exists() else flag for flag in flags)
    trees = {commit: tree_of(commit), "this tree": ROOT}
    with tempfile.TemporaryDirectory() as scratch:
        folders, times = [Path(os.environ.get("KEEP", scratch), str(n)) for n in range(2)], {}
        for (name, tree), folder in reversed(list(zip(trees.items(), folders, strict=True))):
            if not os.environ.get("WARM"):
                seconds(tree, "demo", f"{folder}-warm")
            times[name] = seconds(tree, command, folder, *flags)
            stages = json.loads((folder / "manifest.json").read_text())["stages"]
            print(name, {stage: record["seconds"] for stage, record in stages.items()}, flush=True)
        for name, taken in times.items():
            print(f"{name:<12} {taken:6.0f} s {times[commit] / taken:6.2f}×")
        for table in (table for table in TABLES if (folders[0] / table).exists()):
            old, new = (pd.read_parquet(folder / table).map(str) for folder in folders)
            differing = (old != new[old.columns]).sum()
            print(
                f"{table}: {len(old):,} rows; differing cells: {differing[differing > 0].to_dict()}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
