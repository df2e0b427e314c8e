import numpy as np
import pytest
import torch

from prag_ray.encode.batches import by_length
from prag_ray.workspace.explainer import StoredRetriever


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    ],
)
def test_a_batch_is_halved_until_it_fits_or_is_one_input(error):
    def run(batch):
        tried.append(len(batch))
        if len(batch) > room:
            raise error
        return batch

    tried, room = [], 3
    assert by_length(run, range(8), [5] * 8, 40) == list(range(8))
    assert tried == [8, 4, 2, 2, 2, 2]
    room = 0
    with pytest.raises(type(error)):
        by_length(run, range(8), [5] * 8, 40)


def test_another_fault_is_not_tried_again():
    def run(batch):
        tried.append(batch)
        raise RuntimeError("shapes differ")

    tried = []
    with pytest.raises(RuntimeError, match="shapes"):
        by_length(run, [1, 2], [1, 1], 9)
    assert tried == [[1, 2]]


def test_the_retriever_answers_alike_where_only_two_pairs_fit(snapshot):
    def cramped(**batch):
        if len(batch["user"]) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return network(**batch)

    retriever, pairs = StoredRetriever.of(snapshot).load("train"), (np.arange(7), np.arange(7))
    expected, network = retriever.predict(*pairs), retriever._model
    retriever._model = cramped
    for ours, theirs in zip(retriever.predict(*pairs), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
