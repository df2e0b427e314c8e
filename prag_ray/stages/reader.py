"""`prag reader draft`, and the optional stage `reader`."""

from functools import partial

import numpy as np

from prag_ray.data.read.source import Source
from prag_ray.data.splits import TRAIN
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.output import write_csv
from prag_ray.encode.config import Device
from prag_ray.explain.explanation import Request
from prag_ray.moderation.examples import examples_of, is_sheet
from prag_ray.runtime.run import Run
from prag_ray.runtime.training import Build, Course, looped, train_stages
from prag_ray.wording.config import ReaderConfig, TuningConfig
from prag_ray.wording.language_model import LanguageModel, starting_adapter
from prag_ray.wording.tuning.corrections import read_examples, to_table
from prag_ray.wording.tuning.drafts import draft
from prag_ray.wording.tuning.examples import Example, bundled_examples
from prag_ray.wording.tuning.lesson import ReaderLesson
from prag_ray.workspace.destinations import check_new_csv
from prag_ray.workspace.explainer import StoredExplainer, device_here
from prag_ray.workspace.plan import STAGES, recipe
from prag_ray.workspace.snapshot import Snapshot

NEGATIVE_EVERY = 4  # of the drafts, where the predicted ratings would give too few


def write_drafts(run: Run, destination: Location) -> None:
    """Drafts for the evidence that random training pairs would be shown, as a CSV file."""
    destination = check_new_csv(destination, "--to")
    run.require(*STAGES["explain"].needed(run.settings))
    snapshot, wanted = run.snapshot, run.settings.tuning.drafts
    corpus, device = snapshot.corpus, device_here(run.settings.compute.device)
    stored = StoredExplainer.of(snapshot)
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
    _, candidates = stored.load(device).candidates(requests)
    firsts = {
        points[0].evidence: points[0] for points in candidates if points and points[0].rewordable
    }
    points, drafts = list(firsts.values())[:wanted], []
    with run.progress("draft") as show:
        for example in draft(
            LanguageModel(run.settings.reader, stored.wordings.adapter()), points, device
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
    if source:
        examples = (examples_of if is_sheet(source) else read_examples)(source)
    else:
        examples = bundled_examples()

    def build(reads: Snapshot) -> Build:
        reader, tuning, device = (
            reads.settings.reader,
            reads.settings.tuning,
            reads.settings.compute.device,
        )
        return looped(
            partial(_lesson, examples, reader, tuning, device), tuning, reads.settings.seed
        )

    summary = "tuned on {examples:,} examples, best after {best_epoch} of {epochs} epochs"
    prompts = recipe(run.settings, ("seed", "reader"))  # so that tuning again heeds them
    train_stages(run, [Course("reader", build, summary.format_map, digest(examples, prompts))])
    run.say("reader", f"the workspace now words with {run.workspace.folder('reader') / 'adapter'}")


def _lesson(
    examples: list[Example], reader: ReaderConfig, config: TuningConfig, device: Device
) -> ReaderLesson:
    return ReaderLesson(examples, reader, config, starting_adapter(reader), device)
