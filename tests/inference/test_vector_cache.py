import numpy as np

from sensor.inference.vector_cache import VectorCache


def test_each_vector_is_computed_once_and_a_damaged_file_only_costs_time(tmp_path):
    computed = []

    def lengths(*keys):
        def compute(missing):
            computed.extend(missing)
            return [np.float32([len(key)]) for key in missing]

        return np.concatenate(VectorCache(tmp_path / "new" / "cache?.sqlite3").get(keys, compute)).tolist()

    assert lengths("a", "bb", "a") == [1, 2, 1]
    assert lengths("ccc", "bb") == [3, 2]
    assert computed == ["a", "bb", "ccc"]
    (tmp_path / "new" / "cache?.sqlite3").write_bytes(b"damaged" * 100)
    assert lengths("bb") == [2]
