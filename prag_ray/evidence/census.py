"""Which languages the reviews are in, and what follows from that."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.evidence.languages import JUDGED, language_of
from prag_ray.evidence.lexicon import lexicons
from prag_ray.evidence.mentions.tagger import BASE, MULTILINGUAL

REVIEWS, SHARDS = 600, 8  # in the sample, at most
RARE = 0.02  # the share below which a language goes unmentioned
MANY = 0.2  # the share of other languages at which an English encoder is a poor choice


def language_shares(corpus: Corpus) -> dict[str, float]:
    rng = np.random.default_rng(0)
    rows = np.concatenate([corpus.rows(n) for n in rng.permutation(corpus.shards)[:SHARDS]])
    texts = corpus.texts(np.sort(rng.permutation(rows)[:REVIEWS]))
    found = Counter(filter(None, map(language_of, texts)))
    shares = {code: round(count / found.total(), 3) for code, count in found.most_common()}
    return {code: share for code, share in shares.items() if share >= RARE}


def advice(shares: Mapping[str, float], encoder: str) -> list[str]:
    if not shares:
        return []
    lines = ["languages " + ", ".join(f"{code} {share:.0%}" for code, share in shares.items())]
    if unjudged := [code for code in shares if code not in JUDGED]:
        lines.append(f"{', '.join(unjudged)} cannot be judged, so those reviews are never shown")
    judged = [code for code in shares if code in JUDGED and code != "en"]
    if bare := [code for code in judged if code not in lexicons()]:
        lines.append(
            f"{', '.join(bare)} has no screen for abuse: use `prag moderate` before showing it"
        )
    if sum(shares[code] for code in judged) >= MANY and encoder == BASE:
        lines.append(
            "mentions need no setting. For a personal choice among them, add "
            f"--set encoder.model={MULTILINGUAL}"
        )
    return lines
