"""Batch jobs. They read the last whole model, so they run beside a writer and beside each other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import pyarrow as pa

from prag_ray.data.read.source import Source
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.output import write_batches, write_parts
from prag_ray.data.storage.spread import Spread
from prag_ray.data.storage.tables import PACKING
from prag_ray.errors import UserError
from prag_ray.runtime.crews import crew_for
from prag_ray.runtime.run import Run
from prag_ray.workspace.destinations import check_destination
from prag_ray.workspace.lease import exclusive
from prag_ray.workspace.plan import JOBS
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace


class Answers(NamedTuple):
    """A job's rows, in the files that its workers wrote. `published` makes the output of them."""

    files: Sequence[Location]
    published: Callable[[Spread], Spread]


#: Given the models by name and a folder for its shards, gives the rows to write.
Answering = Callable[[Mapping[str, Snapshot], Location], Answers | Iterator[pa.RecordBatch]]


def run_job(
    run: Run,
    names: Sequence[str],
    source: Source | None,
    to: Location,
    asked: object,
    answer: Answering,
) -> None:
    """Killed and started again, it goes on from its finished shards.

    `asked` is whatever decides the result, beside the models and the input. If a writer replaces
    one of the models meanwhile, or an editor decides something, the job starts again.
    """
    root, destination = run.workspace.root, check_destination(to, source)
    home = root / "stages" / JOBS / digest(str(destination))
    while True:
        workspace = Workspace(root.uri)
        models = {name: Snapshot.complete(workspace, *run.asked, name).whole() for name in names}
        versions = [model.version for model in models.values()]
        decided = _decided(models)
        question = digest(versions, source and source.fingerprint(), asked, decided)
        out = home / f"{workspace.edition}-{question}"
        try:
            with exclusive(home, f"--to {to}: another job is writing there. Wait for it to end."):
                for other in set(home.children()) - {out}:
                    other.remove()
                answers = answer(models, out)
                if not _is_replaced(workspace, names) and decided == _decided(models):
                    write_answers(run, answers, out, check_destination(to, source))
                    break
        except (UserError, OSError):
            if not _is_replaced(workspace, names):
                raise
        finally:
            if "explainer" in models:
                clear_if_revised(models["explainer"], home)
        replaced = _is_replaced(workspace, names)
        why = "a run has replaced the model" if replaced else "an editor has applied decisions"
        run.say("warning", f"{why}, so this job starts again")
    home.remove()
    _clear_abandoned(Workspace(root.uri))


def write_answers(
    run: Run, answers: Answers | Iterator[pa.RecordBatch], out: Location, to: Location
) -> None:
    if not isinstance(answers, Answers):
        return write_batches(answers, to)
    with spread_of(run, answers.files, out, to) as rows:
        return write_parts(answers.published(rows), to)


@contextmanager
def spread_of(
    run: Run, files: Sequence[Location], out: Location, *to: Location
) -> Iterator[Spread]:
    """The rows of a job's files, for workers that write in `out` and perhaps `to`."""
    if not (sizes := [file.size for file in files]) or None in sizes:
        raise FileNotFoundError(str(out))  # an erasure has cleared them
    with crew_for(run, PACKING * sum(sizes), out, others=to) as crew:
        yield Spread.of_files(crew, files)


def _decided(models: Mapping[str, Snapshot]) -> str | None:
    return models["explainer"].decided if "explainer" in models else None


def _is_replaced(before: Workspace, names: Sequence[str]) -> bool:
    now = Workspace(before.root.uri)
    old, new = before.manifest["models"], now.manifest["models"]
    return now.edition != before.edition or any(
        new.get(name, {}).get("stages") != old[name]["stages"] for name in names
    )


def clear_if_revised(explainer: Snapshot, home: Location) -> None:
    """What the job has stored since an update may quote reviews that the update erased."""
    latest = Workspace(explainer.root.uri).manifest["models"].get("explainer", {})
    if latest.get("stages", {}).get("ingest") != explainer.stages["ingest"]:
        explainer.wordings.remove()
        home.remove()


def _clear_abandoned(workspace: Workspace) -> None:
    """The shards of killed jobs, once their models are gone and no job holds them."""
    edition = workspace.edition
    for home in (workspace.root / "stages" / JOBS).children():
        if (jobs := home.children()) and not any(job.name.startswith(edition) for job in jobs):
            try:
                with exclusive(home, "still running"):
                    home.remove()
            except UserError:
                continue
