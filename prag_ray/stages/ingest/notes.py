"""What ingest prints: the columns that it took, what became of the rows, and any warnings."""

from prag_ray.data.events.protocol import LONG_SESSION
from prag_ray.data.events.types import IGNORE
from prag_ray.data.read.columns import SEVERAL
from prag_ray.evidence.census import advice
from prag_ray.runtime.run import Counts
from prag_ray.workspace.settings import Settings

_SPLIT = "; {train:,} train, {valid:,} valid, {test:,} test"


def set_aside(counts: Counts) -> list[str]:
    """What became of the reviews that were not taken as they stood."""
    notes = [f"{n:,} set aside in rejected/: {why}" for why, n in counts["rejected"].items()]
    if "no rating" in counts["rejected"]:
        notes.append("--column rating= keeps the reviews without a rating, and uses no ratings")
    if counts["kept_out"]:
        notes.append(f"{counts['kept_out']:,} left out, as they have been erased")
    if counts["unread_times"]:
        notes.append(f"{counts['unread_times']:,} kept without a time, which could not be read")
    if counts["nameless"] and "user" in counts.get("columns", ()):
        notes.append(f"{counts['nameless']:,} name nobody, so each is its own author")
    if counts["suffix"]:
        notes.append(f"most end in '{counts['suffix']}', which is left out of their passages")
    return notes + _warnings(counts)


def of_reviews(settings: Settings, counts: Counts) -> str:
    notes, others = [_account(counts, "kept_out")], ", ".join(counts["other_columns"][:10])[:200]
    for role, loss in (("user", "nothing is personal"), ("rating", "none is predicted")):
        if role not in counts["columns"]:
            mend = f"; if it is among {others}, add --column {role}=NAME" if others else ""
            notes.append(f"no column of {role}s, so {loss}{mend}")
    notes += set_aside(counts)
    if "headline" in counts["columns"] and not settings.data.cite_headlines:
        notes.append("to count and cite headlines beside texts, add --set data.cite_headlines=true")
    notes += advice(counts["languages"], settings.encoder.model)
    if not counts["test"] and settings.data.split != "none":
        notes.append(f"no test reviews, as {_why_no_test(counts)}")
    sizes = "{reviews:,} reviews, {users:,} users, {items:,} items"
    rated = ", rated {scale[0]:g} to {scale[1]:g}" * ("rating" in counts["columns"])
    return _lines(counts, notes, sizes + rated + _SPLIT)


def of_titles(counts: Counts) -> str:
    return _lines(counts, _warnings(counts), "{products:,} products, {titles:,} titles")


def of_events(settings: Settings, split: bool, counts: Counts) -> str:
    notes = [_account(counts)]
    if types := counts["types"]:
        taken = (f"{t} ({n:,}) {'left out' if k == IGNORE else f'as {k}'}" for t, n, k in types)
        notes.append(f"types {', '.join(taken)}")
    if counts["nobody"]:
        notes.append(f"taken for nobody: {', '.join(counts['nobody'])}")
    notes += [f"{n:,} set aside in rejected_events/: {w}" for w, n in counts["rejected"].items()]
    notes += [f"{n:,} dropped by the protocol: {why}" for why, n in counts["dropped"].items()]
    if crawlers := counts["crawlers"]:
        notes.append(
            f"warning: sessions of over {counts['max_session']:,} events are dropped as a "
            f"crawler's or a shared id's: {crawlers:,}, with up to {counts['longest_crawl']:,}. "
            "To keep them, raise events.max_session"
        )
    if (long := counts["long_sessions"]) and not settings.events.max_session:
        notes.append(
            f"warning: {long:,} sessions have over {LONG_SESSION:,} events, and the longest "
            f"{counts['longest_session']:,}. If that is a crawler or a shared id, "
            "lower events.max_session"
        )
    notes += ["rare items are kept, as dropping them would leave no session"] * counts["too_small"]
    if split and not counts["test"]:
        why = (
            "none has two items that training has seen"
            if "test item unseen in training" in counts["dropped"] or counts["own_tests"]
            else "a tenth of so few sessions is none"
        )
        notes.append(f"no test sessions, as {why}. So metrics are on validation")
    sizes = "{events:,} events, {items:,} items, {sessions:,} sessions"
    return _lines(counts, notes + _warnings(counts), sizes + _SPLIT)


def of_items(counts: Counts) -> str:
    text = "{items:,}, of which {titled:,} have titles"
    if counts["new"]:
        text += "; {new:,} more are only in the catalogue"
    if "shared" in counts:
        text += "; reviews and events share {shared:,} of the {clicked:,} that have events"
    return "\n".join([*_warnings(counts), text.format_map(counts)])


def _why_no_test(counts: Counts) -> str:
    if "split" in counts["columns"]:
        return "the file's own split marks none"
    if counts["reviews"] < 10:
        return "a tenth of so few is none"
    role = "user" if counts["users"] >= counts["items"] else "item"
    return (
        f"each {role} keeps a review for training, and hardly any has two that differ. "
        "For production, add --set data.split=none"
    )


def _account(counts: Counts, *others: str) -> str:
    aside = sum(counts["rejected"].values()) + sum(counts[name] for name in others)
    return f"{counts['rows']:,} rows: {counts['rows'] - aside:,} read, {aside:,} set aside"


def _warnings(counts: Counts) -> list[str]:
    return [f"warning: {warning}" for warning in counts["warnings"]]


def _lines(counts: Counts, notes: list[str], sizes: str) -> str:
    columns = ", ".join(
        role if role == names else f"{role}={names.replace(SEVERAL, ' + ')}"
        for role, names in counts["columns"].items()
    )
    return "\n".join([f"columns {columns}", *notes, sizes.format_map(counts)])
