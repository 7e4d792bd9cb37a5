import os
import shutil
import sqlite3
import time
import tracemalloc
from contextlib import closing
from types import SimpleNamespace

import pytest

from sensor.config.service import MediaSettings
from sensor.storage import sweeper as sweeper_module
from sensor.storage.media import MediaFolder
from sensor.storage.sweeper import Sweeper, sweeping
from tests.support.daemon import Sensor
from tests.support.programs import wait_for

MB = 10**6


def record(media, index, size, days=0.0):
    with (path := media.make_room_for(media.clip(f"{index // 2:016x}", index))).open("wb") as file:
        file.truncate(size)
    os.utime(path, (time.time() - days * 86400,) * 2)
    return path


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """Holds the media, and `others` bytes more."""
    disk = SimpleNamespace(total=32_000 * MB, others=0)

    def usage(_):
        used = disk.others + sum(file.size for file in MediaFolder(tmp_path).files())
        return SimpleNamespace(total=disk.total, free=disk.total - used)

    monkeypatch.setattr(shutil, "disk_usage", usage)
    return disk


def test_retention_removes_the_oldest_by_age_and_by_size(tmp_path):
    paths = [record(MediaFolder(tmp_path), index, 400_000, days) for index, days in enumerate([20, 5, 4, 3, 2, 1])]
    sweeper = Sweeper(tmp_path)
    sweeper.sweep(MediaSettings(max_days=14, max_mb=100))
    assert [path.exists() for path in paths] == [False] + [True] * 5
    sweeper.sweep(MediaSettings(max_days=14, max_mb=1.3))
    assert [path.exists() for path in paths] == [False] * 3 + [True] * 3
    assert not paths[0].parent.exists()


@pytest.mark.parametrize(("total", "others", "size", "kept"), [(8000, 6000, 50, 25), (200, 20, 2, 75)])
def test_on_a_small_disk_the_oldest_clips_make_room(total, others, size, kept, tmp_path, disk):
    disk.total, disk.others = total * MB, others * MB
    media, sweeper, paths = MediaFolder(tmp_path), Sweeper(tmp_path), []
    for index in range(100):
        paths.append(record(media, index, size * MB))
        sweeper.sweep(MediaSettings())
    assert [path for path in paths if path.exists()] == paths[-kept:] and sweeper.problem is None


def test_when_no_room_can_be_made_the_clips_stay_and_it_says_so_until_there_is(tmp_path, disk, caplog, monkeypatch):
    monkeypatch.setattr(sweeper_module, "WATCH_SECONDS", 0.01)
    media, sweeper = MediaFolder(tmp_path), Sweeper(tmp_path)
    clip = record(media, 0, 100 * MB)
    with sweeping(sweeper, lambda: (MediaSettings(), MediaSettings())):
        wait_for((tmp_path / "media.ages").exists)
        disk.others = disk.total - 400 * MB
        assert "not recorded: the disk is nearly full" in wait_for(lambda: sweeper.problem, 20)
        with pytest.raises(OSError, match="nearly full"):
            record(media, 1, MB)
        disk.others = 0
        wait_for(lambda: sweeper.problem is None, 20)
    assert clip.exists() and caplog.text.count("nearly full") == 1


@pytest.mark.parametrize("max_mb", [10_000, 1.99])
def test_a_sweep_holds_only_the_files_that_come_and_go(tmp_path, max_mb):
    """Busy cameras fill the default size with some 200,000."""
    media, sweeper = MediaFolder(tmp_path), Sweeper(tmp_path)
    paths = [record(media, index, 1000, days=1 - index / 2000) for index in range(2000)]
    sweeper.sweep(MediaSettings())
    limits = MediaSettings(max_mb=max_mb)
    tracemalloc.start()
    try:
        sweeper.sweep(limits)
        most = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert most < 30 * len(paths)  # bytes; one name takes more
    assert [path for path in paths if path.exists()] == paths[10 if max_mb < 2 else 0 :]


def test_the_ages_of_removed_files_are_forgotten(tmp_path):
    media, sweeper = MediaFolder(tmp_path), Sweeper(tmp_path)
    paths = [record(media, index, MB, days=1 / index) for index in range(1, 5)]
    sweeper.sweep(MediaSettings(max_mb=3))
    paths[2].unlink()
    sweeper.sweep(MediaSettings(max_mb=3))
    with closing(sqlite3.connect(tmp_path / "media.ages")) as ages:
        assert {media.path(name) for (name,) in ages.execute("SELECT name FROM files")} == {paths[1], paths[3]}


def test_ages_that_cannot_be_saved_are_kept_in_memory(tmp_path, machine):
    (tmp_path / "media.ages").mkdir()
    sweeper, clip = Sweeper(tmp_path), record(MediaFolder(tmp_path), 0, MB)
    os.utime(clip, (machine.wall,) * 2)
    for days, kept in (0, True), (13, True), (2, False):
        machine.wait(days * 86400)
        sweeper.sweep(MediaSettings(max_days=14))
        assert clip.exists() == kept


def test_only_ids_become_paths(tmp_path):
    with pytest.raises(ValueError, match="not an id"):
        MediaFolder(tmp_path).clips("../journal")


@pytest.mark.usefixtures("store")
def test_the_daemon_shows_that_recording_has_stopped(tmp_path):
    patch = "import shutil, types\nshutil.disk_usage = lambda _: types.SimpleNamespace(total=10**10, free=10**8)"
    (tmp_path / "sitecustomize.py").write_text(patch)
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    with Sensor(tmp_path, "rtsp://127.0.0.1:1/door", env={"PYTHONPATH": path}) as sensor:
        (problem,) = wait_for(lambda: [text for text in sensor.health().get("problems", ()) if "nearly full" in text])
        assert problem in sensor.get("/api/state").json()["problems"] and problem in sensor.log
