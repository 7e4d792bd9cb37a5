import os
import time

import pytest

from sensor.storage.media import MediaFolder


def test_retention_removes_the_oldest_by_age_and_by_size(tmp_path):
    media = MediaFolder(tmp_path)
    paths = [media.make_room_for(media.clip(f"{index // 2:016x}", index)) for index in range(6)]
    for days, path in zip([20, 5, 4, 3, 2, 1], paths, strict=True):
        path.write_bytes(bytes(400_000))
        os.utime(path, (time.time() - days * 86400,) * 2)
    media.expire(max_days=14, max_mb=100)
    assert [path.exists() for path in paths] == [False] + [True] * 5
    media.expire(max_days=14, max_mb=1.3)
    assert [path.exists() for path in paths] == [False] * 3 + [True] * 3
    assert not paths[0].parent.exists()


def test_only_ids_become_paths(tmp_path):
    with pytest.raises(ValueError, match="not an id"):
        MediaFolder(tmp_path).clips("../journal")
