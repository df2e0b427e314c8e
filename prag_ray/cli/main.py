"""The commands. Each parses, calls one stage and prints; libraries load only when needed."""

import atexit
import gc
import io
import os
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option, Typer

from prag_ray.cli import listing, options
from prag_ray.cli.options import (
    Changes,
    Columns,
    ConfigName,
    Dir,
    Encoding,
    Events,
    Items,
    Language,
    Reviews,
    TestEvents,
    TrustPickle,
    Where,
)
from prag_ray.errors import UserError, explained
from prag_ray.runtime import forking

if TYPE_CHECKING:
    from prag_ray.explain.explanation import Wanted

app = Typer(
    help="Recommendations explained in a sentence that the item's own reviewers back up.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

reader = Typer(help="Teach the reader your own style.", no_args_is_help=True)
app.add_typer(reader, name="reader")


class Polarity(StrEnum):
    auto = "auto"
    positive = "positive"
    negative = "negative"


@app.command()
def demo(folder: Dir = "demo", config: ConfigName = None, changes: Changes = None) -> None:
    """Run every stage on a synthetic sample, and print explained recommendations."""
    forking.prepare("whole_run")
    from prag_ray.cli.show import show_examples
    from prag_ray.stages.whole_run import run_sample

    with options.running(folder, config, changes) as work:
        run_sample(work)
    show_examples(work.workspace, folder)


@app.command()
def run(
    folder: Dir,
    reviews: Reviews = None,
    items: Items = None,
    events: Events = None,
    test_events: TestEvents = None,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
    trust_pickle: TrustPickle = False,
    where: Where = None,
    name: Annotated[
        str | None,
        Option("--register", metavar="NAME[@ALIAS]", help="Put the model in MLflow's registry."),
    ] = None,
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Run every stage that is not up to date."""
    forking.prepare("whole_run")
    from prag_ray.cli.show import show_examples
    from prag_ray.stages.whole_run import run_all

    given = options.given(
        (reviews, items, events, test_events), columns, encoding, trust_pickle, where
    )
    with options.running(folder, config, changes) as work:
        run_all(work, given, name)
    show_examples(work.workspace, folder)


@app.command()
def ingest(
    folder: Dir,
    reviews: Reviews = None,
    items: Items = None,
    events: Events = None,
    test_events: TestEvents = None,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
    trust_pickle: TrustPickle = False,
    where: Where = None,
    dry: Annotated[
        bool, Option("--dry-run", help="Show how the files would be read, and write nothing.")
    ] = False,
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Read and split reviews and events, and read titles."""
    from prag_ray.stages.ingest.stage import ingest

    given = options.given(
        (reviews, items, events, test_events), columns, encoding, trust_pickle, where
    )
    if dry:
        from prag_ray.cli.show import show_rows
        from prag_ray.stages.ingest.dry_run import dry_run
        from prag_ray.workspace.workspace import Workspace

        dry_run(Workspace(folder), given, config, options.settings(changes), show_rows)
        print("A dry run: nothing was written.")
        return
    with options.running(folder, config, changes) as work:
        ingest(work, given)


@app.command()
def embed(folder: Dir, config: ConfigName = None, changes: Changes = None) -> None:
    """Cut the reviews into passages, and encode them."""
    forking.prepare("embed")
    from prag_ray.stages.embed import embed

    with options.running(folder, config, changes) as work:
        embed(work)


@app.command()
def train(folder: Dir, config: ConfigName = None, changes: Changes = None) -> None:
    """Train the explainer on the reviews, and the recommender on the events."""
    forking.prepare("train")
    from prag_ray.stages.train import train

    with options.running(folder, config, changes) as work:
        train(work)


@app.command()
def explain(
    folder: Dir,
    pairs: Annotated[
        str | None, Option(metavar="FILE", help="A file with item and perhaps user.")
    ] = None,
    to: Annotated[
        str | None, Option(metavar="OUT", help="A Parquet folder, or a .csv file.")
    ] = None,
    item: Annotated[str | None, Option(metavar="ID", help="Print one answer, without Ray.")] = None,
    user: Annotated[str | None, Option(metavar="ID", help="Whom that answer is for.")] = None,
    polarity: Annotated[
        Polarity | None, Option(help="By default auto for the test pairs, otherwise positive.")
    ] = None,
    language: Language = None,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Explain the test pairs, a file of pairs, or one item."""
    if item is None:
        forking.prepare("explain")
    from prag_ray.cli.show import show_item
    from prag_ray.data.storage.location import Location
    from prag_ray.model import Model
    from prag_ray.stages.explain import Asking, explain_file, explain_test_pairs
    from prag_ray.workspace.snapshot import Snapshot
    from prag_ray.workspace.workspace import Workspace

    if bool(pairs) != bool(to):
        raise UserError("--pairs and --to go together. Give both, or neither.")
    if item is None and user is not None:
        raise UserError("--user needs --item. Add it, or list pairs in a file for --pairs.")
    if item is not None and pairs:
        raise UserError("--item and --pairs ask for different things. Give one of them.")
    usual = "auto" if item is None and not pairs else "positive"
    wanted = cast("Wanted", polarity.value if polarity else usual)
    language = options.language(language)

    if item is not None:
        snapshot = Snapshot.complete(Workspace(folder), config, options.settings(changes)).whole()
        answer = Model(lambda _: snapshot).explain(
            item, user=user, polarity=wanted, language=language
        )
        show_item(answer, snapshot.folder("items") / "items")
    elif to and (source := options.source(pairs, columns, encoding)):
        with options.reading(folder, config, changes) as work:
            explain_file(work, source, Location.of(to), Asking(wanted, language))
    else:
        with options.running(folder, config, changes) as work:
            explain_test_pairs(work, wanted, language)


@app.command()
def summarize(
    folder: Dir,
    item: Annotated[str | None, Option(metavar="ID", help="Only this item.")] = None,
    to: Annotated[
        str | None, Option(metavar="OUT", help="A Parquet folder, or a .csv file.")
    ] = None,
    language: Language = None,
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Give pros and cons, with how many reviewers praise and fault each topic."""
    if every := item is None and to is None:
        forking.prepare("summaries")
    from prag_ray.cli.summarizing import put_out
    from prag_ray.data.storage.location import Location
    from prag_ray.workspace.destinations import check_destination
    from prag_ray.workspace.snapshot import Snapshot
    from prag_ray.workspace.workspace import Workspace

    language = options.language(language)
    destination = None if to is None else check_destination(Location.of(to))
    stored = "summaries" in Snapshot.complete(Workspace(folder)).stages
    if config or changes or not stored or every:
        from prag_ray.stages.summaries import write_summaries

        with options.running(folder, config, changes) as work:
            write_summaries(work)
    put_out(
        Snapshot.complete(Workspace(folder)).whole(), item and item.strip(), destination, language
    )


@app.command()
def moderate(
    folder: Dir,
    to: Annotated[
        str | None, Option(metavar="FILE", help="Export the sentences to a new .csv or .xlsx file.")
    ] = None,
    apply: Annotated[str | None, Option(metavar="FILE", help="That file, filled in.")] = None,
    ban: Annotated[
        str | None, Option(metavar="FILE", help="Phrases never to show, one on each line.")
    ] = None,
    item: Annotated[str | None, Option(metavar="ID", help="Export only this item.")] = None,
    worded: Annotated[
        bool, Option("--worded", help="Export only what has been worded so far.")
    ] = False,
    encoding: Encoding = "utf-8",
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Export the sentences for an editor, and apply what they approve, hide or rewrite."""
    from prag_ray import api

    counts = api.moderate(
        folder,
        to=to,
        apply=apply,
        ban=ban,
        item=item,
        worded=worded,
        encoding=encoding,
        config=config,
        settings=options.settings(changes),
    )
    if apply or ban or not to:
        from prag_ray.cli.moderating import show_applied

        show_applied(counts, folder)


app.command()(listing.recommend)
app.command()(listing.related)


@app.command()
def evaluate(folder: Dir, config: ConfigName = None, changes: Changes = None) -> None:
    """Score ratings, explanations and next items, and write metrics.json."""
    forking.prepare("evaluate")
    from prag_ray.stages.evaluate import evaluate

    with options.running(folder, config, changes) as work:
        evaluate(work)


@app.command()
def report(folder: Dir, config: ConfigName = None, changes: Changes = None) -> None:
    """Write report.html: metrics beside controls, curves, and examples."""
    from prag_ray.stages.report import report

    with options.running(folder, config, changes) as work:
        report(work)


@app.command()
def update(
    folder: Dir,
    reviews: Annotated[
        str | None, Option(metavar="FILE", help="All of today's reviews, as a full export.")
    ] = None,
    events: Annotated[
        str | None, Option(metavar="FILE", help="The whole log of events, up to today.")
    ] = None,
    add: Annotated[str | None, Option(metavar="FILE", help="More reviews.")] = None,
    remove: Annotated[
        str | None, Option(metavar="FILE", help="What to erase, by review_id or user.")
    ] = None,
    items: Annotated[
        str | None,
        Option(metavar="FILE", help="The whole catalogue, with today's stock and prices."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Take an export that has lost much.")] = False,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Take today's full exports, or add or erase reviews, without retraining."""
    from prag_ray import api

    counts = api.update(
        folder,
        reviews=reviews,
        events=events,
        items=items,
        add=add,
        remove=remove,
        force=force,
        columns=options.roles(columns),
        encoding=encoding,
        config=config,
        settings=options.settings(changes),
    )
    for warning in counts.get("warnings", ()):
        print(f"warning: {warning}")
    if "listed" in counts:
        print(
            "{listed:,} products, {added:,} of them new; {unavailable:,} unavailable".format_map(
                counts
            )
        )


@app.command()
def compare(
    folder: Dir,
    systems: Annotated[
        str, Option(metavar="A,B", help="Such as nrt,peter, or baselines, retrievers, ablations.")
    ] = "",
    add: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="Your own system's texts or lists.")
    ] = None,
    export: Annotated[
        str | None, Option(metavar="FOLDER", help="Write the splits and the targets.")
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="FILE", help="Write a blinded .csv for people to rate.")
    ] = None,
    score: Annotated[str | None, Option(metavar="FILE", help="Score the rated sheet.")] = None,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Score PRAG beside the paper's baselines, and your own systems, under one protocol."""
    forking.prepare("compare.stage")
    from prag_ray.cli.show import show_tables
    from prag_ray.data.storage.location import Location
    from prag_ray.stages.compare.stage import Asked, compare

    asked = Asked(
        systems.replace(",", " ").split(),
        options.named_sources(add, columns, encoding),
        Location.of(export) if export else None,
        Location.of(sheet) if sheet else None,
        options.source(score, columns, encoding),
    )
    with options.running(folder, config, changes) as work:
        tables = compare(work, asked)
    show_tables(tables)


@app.command()
def serve(
    model: Annotated[
        str, Argument(metavar="DIR_OR_MODEL_URI", help="A workspace, or models:/NAME@ALIAS.")
    ],
    host: Annotated[str, Option(help="Any but loopback needs PRAG_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 8000,
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Answer over HTTP until stopped, and follow the model as it changes."""
    from prag_ray.serve.following import Origin
    from prag_ray.serve.hosting import host_until_stopped

    host_until_stopped(Origin.of(model, config, options.settings(changes)), host, port)


@app.command()
def fetch(
    name: Annotated[str | None, Argument(help="As in amazon2014/Musical_Instruments.")] = None,
    to: Annotated[str, Option(metavar="FOLDER", help="Where the files go.")] = "data",
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Download a public data set from its publisher. Without a name, list them."""
    from prag_ray.cli.fetching import fetch_set, list_sets
    from prag_ray.workspace.settings import resolve

    resolve({}, config, options.settings(changes))
    if name is None:
        list_sets()
    else:
        fetch_set(name, to)


@reader.command()
def draft(
    folder: Dir,
    to: Annotated[str, Option(metavar="FILE", help="A new .csv file.")],
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Write drafts that use their keywords, for you to correct."""
    from prag_ray.data.storage.location import Location
    from prag_ray.stages.reader import write_drafts

    with options.running(folder, config, changes) as work:
        write_drafts(work, Location.of(to))


@reader.command()
def tune(
    folder: Dir,
    examples: Annotated[
        str,
        Option(metavar="FILE", help="Corrected drafts, a moderated sheet, or the word bundled."),
    ],
    columns: Columns = None,
    encoding: Encoding = "utf-8",
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """Tune the workspace's reader on examples."""
    forking.prepare("reader")
    from prag_ray.stages.reader import tune

    with options.running(folder, config, changes) as work:
        tune(work, None if examples == "bundled" else options.source(examples, columns, encoding))


def main(*command: str) -> None:
    """`command` goes before the arguments of the process, for the scripts in `jobs/`."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # reviews hold what a locale may not
        sys.stdout.reconfigure(errors="backslashreplace")
    # Or a stage that is still stopping as the process ends would start another Ray.
    os.environ.setdefault("RAY_ENABLE_AUTO_CONNECT", "0")
    atexit.register(gc.freeze)  # a last collection among the libraries' objects takes seconds
    try:
        app([*command, *sys.argv[1:]], prog_name="prag")
    except UserError as error:
        print(f"prag: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # a full disk, a folder without permission, an unreachable store
        print(f"prag: {explained(error)}", file=sys.stderr)
        sys.exit(2)
    finally:
        forking.dismiss()
