import json
import time

import numpy as np
import pytest

from sensor.daemon.lying_file import FILE_NAME, LyingFile
from sensor.rules.descents import UNSEEN_SECONDS, Descent

BOX = [0.2, 0.7, 0.6, 0.9]


def written(folder, ago=0.0, picture=None):
    now = time.time() - ago
    descent = Descent(now - 30, now, BOX, 0.2, None, {"lying": now - 30}, is_named=True)
    LyingFile(folder).write("room", [descent], picture)
    return descent


@pytest.mark.parametrize("picture", [None, np.full((90, 160, 3), 7, np.uint8)])
def test_the_next_start_knows_where_someone_lay_and_since_when(tmp_path, picture):
    descent, later = written(tmp_path, picture=picture), LyingFile(tmp_path)
    ((person,), (known,)) = later.people("room"), later.descents("room")
    assert (list(person.box), known.actions, later.people("hall")) == (BOX, descent.actions, [])
    assert person.pixels is None if picture is None else (person.pixels == 7).all()


def test_someone_who_was_last_seen_long_ago_is_forgotten(tmp_path):
    written(tmp_path, ago=UNSEEN_SECONDS + 1)
    assert LyingFile(tmp_path).people("room") == []


@pytest.mark.parametrize("damage", [{"patch": []}, {"patch": [[[1, 2, 3]], []]}, {"box": [0, 0, 1]}, {"upright": [1]}])
def test_a_damaged_file_is_left_out(tmp_path, damage, caplog):
    written(tmp_path)
    stored = json.loads((tmp_path / FILE_NAME).read_text())
    (entry,) = stored["cameras"]["room"]
    (entry if "patch" in damage else entry["descent"]).update(damage)
    (tmp_path / FILE_NAME).write_text(json.dumps(stored))
    assert LyingFile(tmp_path).people("room") == [] and "cannot read" in caplog.text
