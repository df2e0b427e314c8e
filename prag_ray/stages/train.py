"""`prag train`: the stages that make the explainer and the recommender."""

from prag_ray.runtime.run import Run
from prag_ray.runtime.schedule import Steps, side_by_side
from prag_ray.stages.affinity import train_affinity
from prag_ray.stages.baskets import train_baskets
from prag_ray.stages.clauses import tag_clauses
from prag_ray.stages.gru4rec import gru_courses
from prag_ray.stages.index import build_index
from prag_ray.stages.marginal import tune_marginal
from prag_ray.stages.points import find_points
from prag_ray.stages.ranker import train_ranker
from prag_ray.stages.retriever import KEYWORDS, RETRIEVER
from prag_ray.stages.topics import find_topics

EVIDENCE = {"clauses": tag_clauses, "topics": find_topics, "points": find_points}


def train(run: Run) -> None:
    side_by_side(run, training(run))


def training(run: Run) -> Steps:
    steps = explainer_steps(run) if run.has_reviews else {}
    if run.has_sequences:
        steps = {**steps, **gru_courses(run), "affinity": train_affinity, "ranker": train_ranker}
    return {**steps, "baskets": train_baskets, "index": build_index} if run.has_events else steps


def explainer_steps(run: Run) -> Steps:
    points = EVIDENCE if run.settings.explain.by_points else {}
    return {"retriever": RETRIEVER, "keywords": KEYWORDS, "marginal": tune_marginal, **points}
