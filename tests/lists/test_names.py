import pyarrow as pa

from prag_ray.catalogue import names


def test_ids_are_found_also_where_their_hashes_collide(monkeypatch):
    monkeypatch.setattr(names, "hash", len, raising=False)
    monkeypatch.setattr(names, "_CHUNK", 2)
    ids = ["zelt", "b", "größe", "a", "bags"]
    found = names.Names(pa.array(ids))
    assert (list(found), found[2]) == (ids, "größe")
    asked = [*ids, "c", "", "longest"]
    assert list(map(found.code, asked)) == [0, 1, 2, 3, 4, None, None, None]
