"""The stage `ranker`: replays validation sessions, trains the ranker, and chooses the model."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from prag_ray.data.config import TYPES
from prag_ray.data.events.sessions import Sessions
from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.errors import UserError
from prag_ray.learn.index import Index
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.runtime.single import on_worker
from prag_ray.sessions.choices import choose
from prag_ray.sessions.customers import Customers
from prag_ray.sessions.propensity import fit_gamma
from prag_ray.sessions.samples import in_shards, validation
from prag_ray.sessions.trials import Arrays, for_tuning, replayed
from prag_ray.workspace.lister import StoredShelf
from prag_ray.workspace.recommender import StoredScorers
from prag_ray.workspace.snapshot import Snapshot

FAIR_JURY = 500  # targets


def train_ranker(run: Run) -> None:
    shelf, knows = shelf_for(run, "ranker")
    run.stage("ranker", partial(_tune, run, shelf), _summary, knows)


def shelf_for(run: Run, stage: str) -> tuple[StoredShelf, list[str] | None]:
    """The shelf, and the stage's inputs: a ranker learns again only from a new kind of column.

    A ranker of format 1 knows no catalogue, and is kept while that has only its own items' titles.
    """
    run.require("events", "items")
    stands = run.snapshot
    shelf, last = StoredShelf.of(stands), run.workspace.stages.get(stage, {})
    if (target := stands.settings.ranker.target) != TYPES[0] and not (
        stands.log.sessions(TRAIN, VALID).types >= TYPES.index(target)
    ).any():
        raise UserError(
            f"ranker.target={target}: the log has no such event. Map its types with "
            "events.types, or use view."
        )
    loaded = shelf.glance()
    is_first = stage == "ranker" and stage in stands.stages and "knows" not in last["counts"]
    if (
        is_first
        and not loaded.products.roles
        and not run.workspace.stages["items"]["counts"].get("new")
    ):
        return shelf, None
    return shelf, loaded.offers or None


def trials_file(out: Location, shard: int) -> Location:
    return out / "trials" / f"{shard}.safetensors"


def read_trials(out: Location, shards: range) -> list[Arrays]:
    return [trials_file(out, shard).read_arrays() for shard in shards]


def _tune(run: Run, shelf: StoredShelf, reads: Snapshot, out: Location) -> Counts:
    if not (out / "choices.json").exists():
        plan = on_worker(run, "ranker", partial(_prepare, shelf, reads, out), out / "plan")
        tuning, jury = range(plan["tuning"]), range(plan["tuning"], plan["shards"])
        worker = partial(_replayer, shelf, reads, plan["gamma"], Index(out), out)
        map_shards(run, "ranker", worker, range(plan["shards"]), out, "cpu")
        fit = partial(_choose, tuning, jury, reads, out)
        alone = not run.has_reviews  # whose shards would never leave a whole node free
        choices = on_worker(run, "ranker", fit, out / "fit", wide=alone)
        (out / "choices.json").write_json(choices | {n: plan[n] for n in ("gamma", "knows")})
    (out / "trials").remove()
    Index(out).clear()
    return (out / "choices.json").read_json()


def _prepare(shelf: StoredShelf, reads: Snapshot, out: Location, threads: int) -> Counts:
    """Builds the index that the workers share."""
    gamma, index = fit_gamma(reads.log.counts(TRAIN)), Index(out, writing=True)
    _replayer(shelf, reads, gamma, index, out, "cpu", threads)
    tuning, jury = map(len, _shards(reads, index))
    knows = replace(shelf, index=index).load().offers
    return {"gamma": gamma, "knows": knows, "tuning": tuning, "shards": tuning + jury}


def _shards(reads: Snapshot, index: Index) -> list[list[Sessions]]:
    def build(part: int) -> Arrays:
        return vars(validation(reads.log, reads.settings.ranker.targets)[part])

    return [in_shards(Sessions(**index.get(f"valid-{n}", partial(build, n)))) for n in range(2)]


def _replayer(
    stored_shelf: StoredShelf,
    reads: Snapshot,
    gamma: float,
    index: Index,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], None]:
    config, shelf = reads.settings.ranker, replace(stored_shelf, index=index).load()
    stored = replace(StoredScorers.of(reads, "gru4rec"), index=index)
    scorers, slates = stored.load(gamma, reads.settings.seed if shelf.ways else None)
    customers = Customers(reads.log.sessions(TRAIN), index) if config.history else None
    shards = [shard for part in _shards(reads, index) for shard in part]

    def work(shard: int) -> None:
        trials = replayed(shards[shard], customers, TYPES.index(config.target))
        trials_file(out, shard).write_arrays(for_tuning(scorers, slates, shelf, trials))

    return work


def _choose(tuning: range, jury: range, reads: Snapshot, out: Location, threads: int) -> Counts:
    seen, unseen = read_trials(out, tuning), read_trials(out, jury)
    judged = sum(len(shard["size"]) for shard in unseen if shard)
    blends, ranker, ndcg = choose(seen, unseen, reads.settings.ranker, reads.settings.seed, threads)
    if ranker:
        ranker.save(out)
    winner = max(ndcg, key=ndcg.__getitem__, default="constant")
    return {"blends": asdict(blends), "winner": winner, "ndcg_at_20": ndcg, "jury": judged}


def _summary(choices: Counts) -> str:
    if not (ndcg := choices["ndcg_at_20"]):
        return "no session could be held out, so an even blend serves"
    text = f"{choices['winner']} wins on validation, with NDCG@20 {max(ndcg.values()):.4f}"
    if choices["jury"] < FAIR_JURY:
        text += (
            f"\nwarning: only {choices['jury']:,} targets chose it, so another model may be as "
            f"good. A choice needs {FAIR_JURY}: give a longer log, or name one with sessions.model"
        )
    return text
