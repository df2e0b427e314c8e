"""What a target's rank is worth."""

import numpy as np

CUTOFF = 20


def gains(ranks: np.ndarray) -> dict[str, np.ndarray]:
    """Each target's share of HR, MRR and NDCG."""
    hit = ranks <= CUTOFF
    return {"hr": hit * 1.0, "mrr": hit / ranks, "ndcg": hit / np.log2(ranks + 1.0)}
