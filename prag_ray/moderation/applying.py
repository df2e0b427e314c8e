"""Turns the rows of an editor's sheet into decisions."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.evidence.points import Pools
from prag_ray.moderation.decision import Decision, item_mark, mark, now
from prag_ray.moderation.record import traced
from prag_ray.moderation.rules import Rules
from prag_ray.moderation.sheet import Marked, refusal

#: From the weakest, among the rows of one citation.
COUNTED = {"clear": "cleared", "approve": "approved", "edit": "edited", "hide": "hidden"}


def decisions_of(
    rows: Iterable[Marked], corpus: Corpus, pools: Pools, rules: Rules
) -> tuple[list[Decision], dict[str, int]]:
    """With their counts. `gone` are rows to show a sentence that the model no longer has.

    No word of a review is taken from the sheet unless the workspace has it, so an old sheet cannot
    bring back an erased one.
    """
    codes = {item_mark(corpus.items[code]): code for code in range(len(corpus.items))}
    groups = defaultdict[tuple[str, ...], list[Marked]](list)
    for row in rows:
        if row.new_text in rules.banned:
            raise refusal(row.where, "new_text has a banned phrase")
        groups[tuple(row.id[1:].split("-")[:2])].append(row)
    time, found = now(), []
    counts = Counter(dict.fromkeys((*COUNTED.values(), "gone", "shown_again"), 0))
    for item, quote in sorted(groups, key=lambda key: codes.get(key[0], -1)):
        chosen, before = _strongest(groups[item, quote]), rules.standing(item, quote)
        made = [_placed(row, time, codes.get(item), corpus, pools) for row in chosen]
        verb = made[0].decision
        if verb in ("approve", "edit") and not made[0].polarity:
            counts["gone"] += 1
            continue
        counts[COUNTED[verb]] += verb != "clear" or before is not None
        counts["shown_again"] += bool(before and before.decision == "hide" != verb)
        found += [_keeping_edit(decision, before) for decision in made]
    return found, dict(counts)


def _strongest(rows: list[Marked]) -> list[Marked]:
    """Every hidden text is noted, and otherwise the first row of the strongest decision."""
    edits = [row for row in rows if row.new_text]
    hides = [row for row in rows if row.decision == "hide"]
    if edits and (hides or len({row.new_text for row in edits}) > 1):
        why = "another row with the same citation is hidden, or has another new_text. Keep one"
        raise refusal(edits[-1].where, why)
    return hides or [max(rows, key=lambda row: list(COUNTED).index(row.decision))]


def _placed(
    row: Marked, time: datetime, item: int | None, corpus: Corpus, pools: Pools
) -> Decision:
    bare = Decision(time, row.decision, row.id)
    if item is None:
        return bare
    pool, bare = pools.of(item), bare._replace(item=corpus.items[item])
    for lead, _, polarity in map(pool.lead, range(len(pool.claims))):
        if mark(lead.quote) == bare.marks[1]:
            said = bare._replace(polarity=polarity, text=row.text, new_text=row.new_text)
            return said._replace(review_id=lead.review_id, quote=lead.quote)
    if row.decision != "hide":
        return bare
    quote, known = row.cells.get("citation", ""), row.cells.get("review_id", "")
    cited = bare._replace(text=row.text, review_id=known, quote=quote)
    return traced(cited, corpus) if mark(quote) == bare.marks[1] else bare


def _keeping_edit(decision: Decision, before: Decision | None) -> Decision:
    """An edited text that is approved stays an edited one."""
    again = before and before.new_text and mark(before.new_text) == decision.marks[2]
    if before and again and decision.decision in ("approve", "edit"):
        return before._replace(time=decision.time, new_text=decision.new_text or before.new_text)
    return decision
