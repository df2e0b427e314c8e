"""Maps a function over the pieces of a table on Ray Data."""

import pickle
import uuid
from collections.abc import Callable, Sequence

import pyarrow as pa
import ray.data
from ray import cloudpickle

from prag_ray.data.storage.crew import T
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.runtime.capacity import enough
from prag_ray.runtime.cluster import connected
from prag_ray.runtime.crews import DYING, Outcome, Outcomes, Processes, on_cluster
from prag_ray.runtime.quarantine import Quarantine


class RayCrew(Processes):
    def reach(self, file: Location) -> Location:
        """On a cluster, a file on the driver's own disk is copied."""
        if not file.is_local or self.run.workspace.root in file.ancestry() or not on_cluster():
            return file
        file.copy_to(copy := self.scratch / uuid.uuid4().hex / file.name)
        return copy

    def outcomes(self, work: Callable[[T], Outcome], pieces: Sequence[T]) -> Outcomes:
        compute, step = self.run.settings.compute, self.scratch / uuid.uuid4().hex
        self.run.hold(connected)
        enough(1, 0, "compute.actors", compute.wait_seconds)
        (step / "work").write_bytes(cloudpickle.dumps(work))
        blocks = [
            pa.table({"number": [number], "piece": [cloudpickle.dumps(piece)]})
            for number, piece in enumerate(pieces)
        ]
        results = ray.data.from_arrow(blocks).map_batches(
            _work_on,
            fn_args=(step, self.run.workspace.root),
            batch_size=None,
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=compute.actors),
        )
        rows = results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
        early, due = dict[int, bytes](), 0  # Ray's own ordering would leave workers idle
        for row in rows:
            early |= dict(zip(*row.to_pydict().values(), strict=True))
            while due in early:
                yield pickle.loads(early.pop(due))
                due += 1


def _work_on(block: pa.Table, step: Location, root: Location) -> pa.Table:
    [number], [piece] = block.to_pydict().values()
    outcome: Outcome
    try:
        if not (step / "work").exists():
            raise UserError(
                f"{root}: other nodes cannot see it. Use an object store or a shared disk."
            )
        if not Quarantine(step, number).begin(step.name):
            raise UserError(DYING)
        outcome = pickle.loads((step / "work").read_bytes())(pickle.loads(piece))
    except (UserError, OSError) as error:
        outcome = None, error
    return pa.table({"number": [number], "outcome": [cloudpickle.dumps(outcome)]})
