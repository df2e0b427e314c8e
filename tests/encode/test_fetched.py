import numpy as np
import pyarrow.fs as pafs

from prag_ray.data.storage.location import Location
from prag_ray.encode.embeddings import Embeddings
from prag_ray.encode.fetched import BLOCK


def test_a_node_fetches_only_the_rows_that_it_reads_and_each_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    whole = np.random.default_rng(0).random((1100 * BLOCK + 5, 384)).astype(np.float16)
    (folder := tmp_path / "store/embed/one").mkdir(parents=True)
    np.save(folder / "reviews.npy", whole)
    store = pafs.SubTreeFileSystem(str(tmp_path), pafs.LocalFileSystem())  # counts as remote
    one, other = (Embeddings(Location(store, "store/embed/one"), None) for _ in "12")
    first, second = one.reviews, other.reviews
    one.expect(len(whole) - 1)

    rows = np.array([[0, BLOCK, 3], [len(whole) - 1, 100 * BLOCK, 0]])
    np.testing.assert_array_equal(first[rows], whole[rows])
    assert first[np.array([-1])].shape == (1, 384)
    assert (second.shape, np.flatnonzero(second.held).tolist()) == (whole.shape, [0, 1, 100, 1100])
    [copy] = (tmp_path / "cache").rglob("rows")
    assert copy.stat().st_blocks * 512 < whole.nbytes / 10

    with (folder / "reviews.npy").open("r+b") as file:
        file.seek(-whole.nbytes, 2)
        file.write(bytes(whole[:BLOCK].nbytes))  # which must not be read again
    other.expect(len(whole))
    assert first.held.all()
    np.testing.assert_array_equal(second[np.arange(len(whole))], whole)
