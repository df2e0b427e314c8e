import pytest
import torch

from prag_ray.encode.batches import by_length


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
