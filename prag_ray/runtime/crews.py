"""Chooses who works on a table's pieces: this process, others beside it, or Ray Data."""

import os
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from prag_ray.data.read.source import Source
from prag_ray.data.storage.crew import PIECE_BYTES, Crew, R, T
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.runtime import forking
from prag_ray.runtime.progress import Show
from prag_ray.runtime.run import Run

LARGE = 2**26  # bytes, from which a table is shared out
WORTH_A_START = 2**30  # bytes, from which starting Ray on this machine costs little beside the work
#: Each piece sends rows to each other, so their number is held down while their size allows.
PIECES, LARGEST_PIECE = 256, 2**28
DRY = "dry_run"  # marks the manifest of a workspace that only this machine has
DYING = (
    "Workers keep dying on a piece of the table, most likely for lack of memory. "
    "Lower compute.actors, and run the command again."
)
_PROCESSES = 8  # more take longer to start than they save

Outcome = tuple[Any, Exception | None]
Outcomes = Generator[Outcome, None, None]


@contextmanager
def crew_for(
    run: Run,
    bulk: int,
    out: Location,
    show: Show = lambda *_: None,
    others: Sequence[Location] = (),
) -> Iterator[Crew]:
    """For a table of `bulk` bytes. Workers must reach the folder `out`, and any `others`."""
    size, root = min(max(bulk // PIECES, PIECE_BYTES), LARGEST_PIECE), run.workspace.root
    own = DRY not in run.workspace.manifest
    is_shared = all(not at.is_local or (own and root in at.ancestry()) for at in (out, *others))
    with tempfile.TemporaryDirectory() as folder:
        if bulk < LARGE:
            yield Crew(Location.of(folder), size)
        elif not (is_shared if on_cluster() else _is_running() or bulk >= WORTH_A_START):
            yield Processes(run, Location.of(folder), size, show)
        else:
            forking.prepare("ingest.workers")
            from prag_ray.runtime.pieces import RayCrew

            scratch = out / ".pieces" if on_cluster() else Location.of(folder)
            scratch.remove()
            try:
                yield RayCrew(run, scratch, size, show)
            finally:
                scratch.remove()


def fingerprint(run: Run, source: Source) -> str:
    """A cluster hashes many large files where they lie."""
    if not on_cluster() or len(files := source.files()) == 1:
        return source.fingerprint()
    with crew_for(run, source.bulk(), run.workspace.root, others=files) as crew:
        return source.fingerprint(crew)


def on_cluster() -> bool:
    """Whether workers may be on other machines."""
    return bool(os.environ.get("RAY_ADDRESS") or (_is_running() and sys.modules["ray"].nodes()[1:]))


def _is_running() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


class Processes(Crew):
    """Workers on this machine. The first piece that fails raises its error here."""

    def __init__(self, run: Run, scratch: Location, piece_bytes: int, show: Show) -> None:
        super().__init__(scratch, piece_bytes)
        self.run, self._show, self._steps = run, show, 0

    def map(self, work: Callable[[T], R], pieces: Sequence[T]) -> Iterator[R]:
        if not pieces:
            return
        if not self._steps and DRY not in self.run.workspace.manifest:
            self.run.tracker.log("pieces", {"bytes": self.piece_bytes})  # MLflow starts meanwhile
        self._steps += 1
        with closing(self.outcomes(partial(_outcome, work), pieces)) as outcomes:
            for done, (result, error) in enumerate(outcomes, 1):
                if error:
                    raise error
                self.run.check_wanted()
                self._show(f"step {self._steps}: pieces", done, len(pieces))
                yield result

    def outcomes(self, work: Callable[[T], Outcome], pieces: Sequence[T]) -> Outcomes:
        import joblib  # which a small file is spared

        size = min(self.run.settings.compute.actors or _PROCESSES, joblib.cpu_count())
        options = {"batch_size": 1, "max_nbytes": None, "idle_worker_timeout": 20}
        # A pool of one would work in this process.
        pool = joblib.Parallel(
            max(size, 2), "loky", "generator", pre_dispatch=2 * size - 1, **options
        )
        found = pool(map(joblib.delayed(work), pieces))
        try:
            yield from (outcome for outcome in found)
        except BrokenExecutor:
            raise UserError(DYING) from None
        finally:
            with warnings.catch_warnings(action="ignore"):  # that pieces were given up
                found.close()


def _outcome(work: Callable[[T], R], piece: T) -> Outcome:
    try:
        return work(piece), None
    except Exception as error:
        error.add_note(traceback.format_exc())
        return None, error
