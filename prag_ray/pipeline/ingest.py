"""The stage `ingest`."""

from dataclasses import asdict, replace

from prag_ray.data.location import Location
from prag_ray.data.tables import Source
from prag_ray.errors import UserError
from prag_ray.pipeline.run import Counts, Run


def ingest(run: Run, reviews: Source | None, items: Source | None) -> None:
    """A file that is not given is the one that the workspace last read."""
    last = run.workspace.stages.get("ingest", {})
    given = {"reviews": reviews, "items": items}
    sources = {role: Source(**source) for role, source in last.get("sources", {}).items()}
    inputs = dict(last.get("inputs", {}))
    for role, source in given.items():
        if source:
            inputs[role] = source.fingerprint()
            sources[role] = (
                source if "://" in source.uri else replace(source, uri=str(Location.of(source.uri)))
            )
    if "reviews" not in sources:
        raise UserError(f"{run.workspace.root}: no reviews here yet. Give a file with --reviews.")

    def work(out: Location) -> Counts:
        from prag_ray.data.ingest import ingest

        for role, source in sources.items():
            if not given[role] and not (
                Location.of(source.uri).exists() and source.fingerprint() == inputs[role]
            ):
                raise UserError(f"{source.uri}: moved or changed. Give it again with --{role}.")
        with run.progress("ingest"):
            return ingest(
                sources["reviews"], sources.get("items"), run.settings.data, run.settings.seed, out
            )

    notes = {role: asdict(source) for role, source in sources.items()}
    run.stage("ingest", work, _summary, inputs, sources=notes)


def _summary(counts: Counts) -> str:
    columns = ", ".join(
        role if role == name else f"{role}={name}" for role, name in counts["columns"].items()
    )
    lines = [f"columns {columns}"]
    lines += [f"{n:,} set aside in rejected/: {reason}" for reason, n in counts["rejected"].items()]
    if counts["unread_times"]:
        lines.append(f"{counts['unread_times']:,} kept without a time, which could not be read")
    lines.append(
        "{reviews:,} reviews, {users:,} users, {items:,} items ({titles:,} with titles), "
        "rated {scale[0]:g} to {scale[1]:g}; "
        "{train:,} train, {valid:,} valid, {test:,} test".format(**counts)
    )
    return f"\n{'':11}".join(lines)
