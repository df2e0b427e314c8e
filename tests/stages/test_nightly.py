import numpy as np
import pandas as pd
import pytest

import prag_ray
from prag_ray.data.read.source import Source
from prag_ray.data.storage.location import Location
from prag_ray.encode.embeddings import embedded
from prag_ray.encode.encoder import warm_encoder
from prag_ray.evidence.entailment import warm_entailment
from prag_ray.evidence.grouping import Grouper
from prag_ray.evidence.mentions.finder import Finder
from prag_ray.evidence.mentions.tagger import Taggers
from prag_ray.evidence.mentions.verdicts import tagged
from prag_ray.evidence.tables import Tables
from prag_ray.runtime.run import Run
from prag_ray.stages.clauses import tag_clauses
from prag_ray.stages.embed import embed
from prag_ray.stages.ingest.stage import ingest
from prag_ray.stages.retriever import _naming, _retrieving
from prag_ray.stages.score.judging import RememberingJudge, judging
from prag_ray.stages.topics import find_topics
from prag_ray.workspace.explainer import StoredRetriever
from prag_ray.workspace.inputs import Given
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace


@pytest.fixture
def export(sample, shop):
    """The sample's file less a cited review, with one edited and one by a new first user."""
    reviews, stored = pd.read_csv(sample[0]), pd.read_parquet(shop / "reviews")
    cited = pd.read_parquet(shop / "explanations").dropna(subset="text").citations.iloc[0][0]
    [gone] = stored[stored.review_id == cited["review_id"]].itertuples()
    reviews = reviews[(reviews.user != gone.user) | (reviews.item != gone.item)].copy()
    edited = reviews.index[reviews.item == gone.item][0]
    reviews.loc[edited, "text"] += " The wombat pocket is roomy."
    added = reviews.loc[[edited]].assign(user="aaa", text="The quokka strap is soft.")
    return pd.concat([reviews, added]), gone


def current(folder):
    return Snapshot.committed(workspace := Workspace(folder), workspace.settings())


def test_an_update_pays_for_what_changed_and_counts_as_a_fresh_run(
    copy, export, snapshot, prag, holding, tmp_path
):
    workspace, (reviews, gone) = Workspace(copy), export
    workspace.forget("explain")  # spares the slow scoring
    workspace.remember(workspace.settings())
    doubtful = {
        "Give the whole export, or add --force": reviews[: len(reviews) * 3 // 4],
        "the model's 1 to 5": reviews.assign(rating=reviews.rating * 2),
        "no column 'user'": reviews.drop(columns="user"),
    }
    stood = Workspace(copy).manifest, set(copy.glob("stages/*/*"))
    for message, table in doubtful.items():
        with pytest.raises(prag_ray.UserError, match=message):
            prag_ray.update(copy, reviews=table)
        assert (Workspace(copy).manifest, set(copy.glob("stages/*/*"))) == stood

    reviews.to_csv(file := tmp_path / "tonight.csv", index=False)
    status, printed = prag("update", copy, "--reviews", file)
    assert status == 0, printed
    for told in ("1 added, 1 changed, 1 removed", "; 2 reviews encoded", "; 2 reviews tagged"):
        assert told in printed
    before, after = workspace.stages, Workspace(copy).stages
    for stage, count in (("points", "judged"), ("summaries", "worded")):
        assert after[stage]["counts"][count] < before[stage]["counts"][count] / 10
    assert (holding(copy, gone.review_id), "erased" in after) == ([], False)
    assert all(len(list((copy / "stages" / s).iterdir())) == 1 for s in ("clauses", "wordings"))
    nothing = {"reviews": {"added": 0, "changed": 0, "removed": 0}}
    assert prag_ray.update(copy, reviews=file) == nothing
    assert "ingest     up to date" in prag("ingest", copy, "--reviews", file)[1]

    now = current(copy)
    corpus, settings = now.corpus, now.settings
    shard = int(corpus.shard_of(corpus.items.codes([gone.item]))[0])
    rows = corpus.rows(shard)
    passages = embedded(corpus, rows, warm_encoder(settings.encoder, "cpu", 1))
    assert passages == now.embeddings.of(rows)
    assert tagged(passages, corpus, Taggers("cpu", 1)) == now.clauses.of(rows)
    entails = warm_entailment("points.model", settings.points.model, 1024, "cpu").chances
    finder, languages = Finder.load(now.folder("topics")), settings.reader.languages
    fresh = Grouper(now.clauses, now.embeddings, finder, entails, settings.points, languages)
    stored = Tables.read(now.folder("points"), shard)
    for one, other in zip(fresh.tables(shard)[:4], stored[:4], strict=True):
        assert one.to_pylist() == other.to_pylist()

    # The score's judge is not asked again, though rows have moved.
    verdicts = []
    for model in (snapshot, now):
        judge = RememberingJudge(judging(model, 2), "cpu", 1, model.wordings)
        judge._nli = None
        for text, pairs in map(judge.pairs, range(model.corpus.shards)):
            records = judge.scored(text, [pair | {"text": "It is great."} for pair in pairs])
            verdicts += [(model.corpus.users[r["user"]], r["entailed"]) for r in records]
    assert verdicts[:2] == verdicts[2:] != []


def test_a_fresh_export_goes_on_from_the_last_weights_and_topics(copy, export, snapshot, tmp_path):
    export[0].to_csv(file := tmp_path / "tonight.csv", index=False)
    with (workspace := Workspace(copy)).writing():
        run = Run(workspace, None, {"data.shard_reviews": 10_000})
        run.tracker.log = lambda *_: None  # spares the making of MLflow's store
        ingest(run, Given(Source(str(file))))
        for step in (embed, tag_clauses, find_topics):
            step(run)
        run._cleanup.close()
    counts, now = {name: s["counts"] for name, s in workspace.stages.items()}, run.snapshot
    assert (counts["embed"]["encoded"], counts["clauses"]["tagged"]) == (2, 2)
    assert Finder.is_same(now.folder("topics"), snapshot.folder("topics"))

    begun, config = Location.of(tmp_path / "begun"), run.settings.retriever
    assert "drift" in _retrieving(now, "retriever", config).save(begun)
    users, items = ["shopper-050", "shopper-007"], ["cirrus-bag", "fjell-tent"]
    queries = [
        stored.load("train").predict(corpus.users.codes(users), corpus.items.codes(items)).queries
        for stored in (StoredRetriever(begun, now.embeddings, config), StoredRetriever.of(snapshot))
        for corpus in [stored.embeddings.corpus]
    ]
    np.testing.assert_allclose(*queries, atol=5e-3)
    _naming(now).save(begun)
    for name in ("vocabulary.json", "keywords.safetensors"):
        assert (begun / name).read_bytes() == (snapshot.folder("keywords") / name).read_bytes()
