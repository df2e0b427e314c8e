import pyarrow as pa

from prag_ray.data.storage.sorting import groups, sort


def test_rows_come_back_grouped_in_pieces_with_their_types():
    keys = [n * 7 % 3 for n in range(30_000)]
    table = pa.table({"key": keys, "a": range(30_000), "A": pa.array([[0.5]] * 30_000)})
    pieces = list(groups(sort(table.to_reader(999), "key", "a"), "key", 9000))
    assert [(key, len(piece)) for key, piece in pieces] == [
        (k, n) for k in range(3) for n in (9000, 1000)
    ]
    assert pa.concat_tables(piece for _, piece in pieces) == table.sort_by("key").drop_columns(
        "key"
    )
