"""The classifiers on domains that they have not seen, for each encoder named.

python benchmarks/evidence_transfer.py sentence-transformers/all-MiniLM-L6-v2 intfloat/e5-small-v2
"""

import sys

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from prag_ray.encode.config import EncoderConfig
from prag_ray.encode.encoder import Encoder
from prag_ray.evidence.classifiers import Classifiers
from prag_ray.evidence.examples import bundled_passages


def main(*models: str) -> None:
    passages = bundled_passages()
    domains, labels, texts, _ = map(np.array, zip(*passages, strict=True))
    reason = np.isin(labels, ("praise", "complaint"))
    for model in models:
        vectors = Encoder(EncoderConfig(model=model), threads=torch.get_num_threads()).encode(
            texts.tolist()
        )
        scores = []
        for domain in np.unique(domains):
            new = domains == domain
            seen = [passage for passage in passages if passage.domain != domain]
            classifiers = Classifiers.fit(seen, vectors[~new], [], vectors[:0], np.zeros(0, bool))
            quality, positive = classifiers.judge(texts[new].tolist(), vectors[new])
            praise = labels[new][reason[new]] == "praise"
            scores.append(
                [roc_auc_score(reason[new], quality), roc_auc_score(praise, positive[reason[new]])]
            )
        mean, worst = np.mean(scores, 0), np.min(scores, 0)
        print(
            f"{model}: AUC for a reason {mean[0]:.3f} (worst {worst[0]:.3f}), "
            f"for polarity {mean[1]:.3f} ({worst[1]:.3f})"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
