"""Which items go together in a log's baskets, and how each item sells."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from prag_ray.baskets.config import BasketsConfig
from prag_ray.data.events.sessions import Sessions
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.mapped import map_arrays
from prag_ray.learn.index import flattened, with_matrices
from prag_ray.learn.sparse import pruned, strongest

REMEMBERED = 50_000  # baskets, among which a basket's nearest are sought
ENOUGH = 100  # baskets of two or more carted items, from which views make no baskets
LARGEST = 300  # items of a basket that still says what goes with what
WEIGHTS, NEIGHBOURS = 400, 100  # kept for each item, of EASE and of a cosine
#: The share of the log over which a basket's weight falls to 1/e, for each fit of EASE.
MEMORY = {"ease": 1.0, "lately": 0.12}
GRAPHS = ("ease", "lately", "cosine", "viewed")
RECENT = (1, 3, 10, 30)  # per cents of the sessions over which an item's sales are also counted
OF_ITEMS = (
    *("sales", "first_age", "last_age", "company", "rebought", "trending"),
    *(f"{kind}_{share}" for kind in ("recent", "trend") for share in RECENT),
)

_FILE, _BLOCK = "links.safetensors", 2000


@dataclass(frozen=True)
class Links:
    """`graphs` are items × items: two of EASE (Steck, 2019), the `cosine` over baskets and, where
    sessions are more than their baskets, the cosine of what is `viewed` together.
    """

    graphs: dict[str, sparse.csr_matrix]
    of_items: np.ndarray  # a column for each of `OF_ITEMS`
    baskets: sparse.csr_matrix  # the latest, from the oldest

    @classmethod
    def fit(cls, log: Sessions, items: int, config: BasketsConfig) -> "Links":
        baskets = _sets(baskets_of(log), items)
        graphs = {name: _ease(baskets, memory, config) for name, memory in MEMORY.items()}
        graphs["cosine"] = _cosine(baskets)
        sizes = np.diff(baskets.indptr)
        latest = baskets[np.flatnonzero((sizes > 1) & (sizes <= LARGEST))[-REMEMBERED:]]
        if (sessions := _sets(log, items)).nnz > baskets.nnz:
            graphs["viewed"] = _cosine(sessions)
        return cls(graphs, _of_items(sessions, log.users), latest)

    @classmethod
    def load(cls, folder: Location) -> "Links":
        found = with_matrices(map_arrays(folder / _FILE))
        graphs = {name: found[name] for name in GRAPHS if name in found}
        return cls(graphs, found["of_items"], found["baskets"])

    def save(self, folder: Location) -> None:
        others = {"of_items": self.of_items, "baskets": self.baskets}
        (folder / _FILE).write_arrays(flattened(self.graphs | others))


def baskets_of(log: Sessions) -> Sessions:
    """What each session put in its cart or bought. Where that is too little, all that it saw."""
    carted = log.only(log.types > 0)
    sizes = np.diff(_sets(carted, log.items.max(initial=0) + 1).indptr)
    return carted if (sizes > 1).sum() >= ENOUGH else log


def _sets(log: Sessions, items: int) -> sparse.csr_matrix:
    return log.sets(items).astype(np.float32)


def _weighted(sets: sparse.csr_matrix, memory: float) -> sparse.csr_matrix:
    """Its square counts a pair for less in an old basket, and in a large one."""
    sizes, ages = np.diff(sets.indptr), np.linspace(1, 0, sets.shape[0])
    weights = (np.exp(-ages / memory) + 0.02) / np.sqrt(np.maximum(sizes, 1)) * (sizes <= LARGEST)
    weighted = (sparse.diags(np.sqrt(weights).astype(np.float32)) @ sets).tocsr()
    weighted.eliminate_zeros()
    return weighted


def _ease(sets: sparse.csr_matrix, memory: float, config: BasketsConfig) -> sparse.csr_matrix:
    """B = I − P / diag(P), with P = (XᵀX + λI)⁻¹, over the items that sell most."""
    rows = _weighted(sets, memory)
    sales = np.bincount(rows.indices, rows.data**2, sets.shape[1])
    chosen = np.sort(np.argsort(-sales, kind="stable")[: min(config.items, (sales > 0).sum())])
    if not len(chosen):
        return sparse.csr_matrix((sets.shape[1],) * 2, dtype=np.float32)
    gram = (rows[:, chosen].T @ rows[:, chosen]).toarray()
    gram[np.diag_indices_from(gram)] += config.ridge * (gram.diagonal().mean() + 5)
    weights = linalg.inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    blocks = [pruned(weights[n : n + _BLOCK], WEIGHTS) for n in range(0, len(weights), _BLOCK)]
    kept = sparse.vstack(blocks).tocoo()
    places = chosen[kept.row], chosen[kept.col]
    return sparse.csr_matrix((kept.data, places), (sets.shape[1],) * 2, np.float32)


def _cosine(sets: sparse.csr_matrix) -> sparse.csr_matrix:
    """Shrunk, so that two rare items in one basket are not the closest of all."""
    rows = _weighted(sets, 1.0)
    lengths = np.sqrt(np.bincount(rows.indices, rows.data**2, sets.shape[1]) + 1)
    rows = (rows @ sparse.diags((1 / lengths).astype(np.float32))).tocsr()
    columns, blocks = rows.T.tocsr(), []
    for start in range(0, sets.shape[1], _BLOCK):
        block = columns[start : start + _BLOCK] @ rows
        block.data[
            block.indices == np.repeat(np.arange(block.shape[0]), np.diff(block.indptr)) + start
        ] = 0
        block.eliminate_zeros()
        blocks.append(strongest(block, NEIGHBOURS))
    return sparse.vstack(blocks, "csr")


def _of_items(sets: sparse.csr_matrix, users: np.ndarray) -> np.ndarray:
    """Sales are for each 10,000 sessions, so that they mean the same in a longer log."""
    count, sizes, items = sets.shape[1], np.diff(sets.indptr), sets.indices
    ages, unit = np.repeat(np.linspace(1, 0, len(sizes)), sizes), 1e4 / len(sizes)
    times, first, last = np.bincount(items, minlength=count), np.zeros(count), np.ones(count)
    np.maximum.at(first, items, ages)
    np.minimum.at(last, items, ages)
    owned = (owners := np.repeat(users, sizes).astype(np.int64)) >= 0
    buyers = np.bincount(np.unique(owners[owned] * count + items[owned]) % count, minlength=count)
    bought = np.bincount(items[owned], minlength=count)
    columns = {"sales": times * unit, "first_age": first, "last_age": last}
    columns["company"] = np.bincount(items, np.repeat(np.log(sizes + 1), sizes), count) / (
        times + 1e-9
    )
    columns["rebought"] = (bought - buyers) / (bought + 3)
    columns["trending"] = np.bincount(items, np.exp(-ages / 0.05), count) * unit
    for share in RECENT:
        recent = np.bincount(items[ages < share / 100], minlength=count)
        columns[f"recent_{share}"] = recent * unit
        columns[f"trend_{share}"] = (recent + share / 100) / (times + 1)
    return np.column_stack([columns[name] for name in OF_ITEMS]).astype(np.float32)
