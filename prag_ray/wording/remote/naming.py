"""Has the remote reader name the topics. A name stands only if the tagger finds that it fits."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.evidence import screen
from prag_ray.evidence.languages import main_language
from prag_ray.evidence.lexicon import has_rules
from prag_ray.evidence.mentions.finder import Finder
from prag_ray.evidence.mentions.tagger import Taggers
from prag_ray.evidence.topics.discovery import probes
from prag_ray.evidence.topics.model import OVERALL
from prag_ray.wording.remote import tasks
from prag_ray.wording.remote.server import Server

CLAUSES = 6  # that are sent for a topic
FITS = 0.3  # the least score of the topic, for a verdict on its name

_NAME = re.compile(r"[^\W\d_]+(?:[ '’-][^\W\d_]+){0,3}")


def named(
    finder: Finder, sample: pa.Table, ratings: np.ndarray, server: Server, taggers: Taggers
) -> Finder:
    """In the language of most of the sample."""
    found = finder.judged(sample, ratings)
    found = found.filter(pc.field("dropped").is_null() & pc.field("flaw").is_null())
    if not has_rules(language := main_language(found["language"].to_pylist())):
        return finder
    found = found.sort_by([("quality", "descending"), ("quote", "ascending")])
    topics = list(finder.topics.topics)
    places = {topic.name: n for n, topic in enumerate(topics) if topic.name != OVERALL}
    asked = {
        name: pc.unique(found.filter(pc.field("topic") == n)["quote"])[:CLAUSES].to_pylist()
        for name, n in places.items()
    }
    taken = {topic.name.casefold() for topic in topics}
    for place, label in zip(places.values(), tasks.name(server, language, asked), strict=True):
        label = label if language == "de" else label.lower()
        if _NAME.fullmatch(label) and label.casefold() not in taken:
            states = probes(taggers, language, label)
            scores = finder.topics.scores([label] * len(states), states).mean(0)
            if scores[place] >= max(FITS, scores.max()) and not screen.flaw(label, language):
                topics[place] = topics[place]._replace(label=label)
                taken.add(label.casefold())
    return replace(finder, topics=replace(finder.topics, topics=topics))
