"""`prag reader draft`, and the optional stage `reader`."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from prag_ray.data.read.source import Source
from prag_ray.data.splits import TRAIN
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.explain.explanation import Request
from prag_ray.runtime.run import Counts, Run
from prag_ray.wording.tuning.corrections import read_examples, to_table
from prag_ray.wording.tuning.examples import Example, bundled_examples
from prag_ray.workspace.destinations import check_new_csv
from prag_ray.workspace.plan import recipe
from prag_ray.workspace.settings import Settings

if TYPE_CHECKING:
    from prag_ray.learn.loop import Lesson

NEGATIVE_EVERY = 4  # of the drafts, where the predicted ratings would give too few


def write_drafts(run: Run, destination: Location) -> None:
    """Drafts for the evidence that random training pairs would be shown, as a CSV file."""
    from prag_ray.data.storage.output import write_csv
    from prag_ray.wording.language_model import LanguageModel
    from prag_ray.wording.tuning.drafts import draft

    destination = check_new_csv(destination, "--to")
    run.require("marginal", "keywords", "points")
    snapshot, wanted = run.snapshot, run.settings.tuning.drafts
    corpus, device = snapshot.corpus, snapshot.local_device()
    rows = np.random.default_rng(run.settings.seed).permutation(
        np.flatnonzero(corpus.part == TRAIN)
    )
    requests = [
        Request(
            corpus.users[corpus.user[row]],
            corpus.items[corpus.item[row]],
            "positive" if (number + 1) % NEGATIVE_EVERY else "negative",
        )
        for number, row in enumerate(rows[: 4 * wanted])
    ]
    _, candidates = snapshot.explainer(device).candidates(requests)
    firsts = {
        points[0].evidence: points[0] for points in candidates if points and points[0].rewordable
    }
    points, drafts = list(firsts.values())[:wanted], []
    with run.progress("draft") as show:
        for example in draft(
            LanguageModel(run.settings.reader, snapshot.adapter()), points, device
        ):
            drafts.append(example)
            show("drafts", len(drafts), len(points))
    table = to_table(drafts)
    write_csv(table.schema, table.to_batches(), destination)
    run.say(
        "draft",
        f"{len(drafts)} in {destination}. Correct the column 'text', then use `prag reader tune`.",
    )


def tune(run: Run, source: Source | None) -> None:
    """Tunes on a file of examples, or on the bundled ones."""
    examples = read_examples(source) if source else bundled_examples()

    def work(out: Location) -> Counts:
        from prag_ray.runtime import training

        return training.teach(
            run, "reader", partial(_lesson, examples, run.settings), run.settings.tuning, out
        )

    summary = "tuned on {examples:,} examples, best after {best_epoch} of {epochs} epochs"
    prompts = recipe(run.settings, ("seed", "reader"))  # so that tuning again heeds them
    run.stage("reader", work, summary.format_map, digest(examples, prompts))
    run.say("reader", f"the workspace now words with {run.workspace.folder('reader') / 'adapter'}")


def _lesson(examples: list[Example], settings: Settings) -> "Lesson":
    from prag_ray.wording.language_model import starting_adapter
    from prag_ray.wording.tuning.lesson import ReaderLesson

    adapter = starting_adapter(settings.reader)
    return ReaderLesson(
        examples, settings.reader, settings.tuning, adapter, settings.compute.device
    )
