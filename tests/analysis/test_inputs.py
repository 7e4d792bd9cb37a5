import os
import time
from datetime import UTC, datetime

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.analysis.dates import recorded_at
from sensor.analysis.inputs import find_inputs
from sensor.analysis.plan import Plan, refuse_overwriting
from sensor.analysis.results import results_of, work_folder
from sensor.capture.folders import OWN_OUTPUT
from sensor.cli.search import parse_time
from sensor.config.cameras import is_camera_name
from sensor.config.settings import Settings
from sensor.core.errors import InputError, SensorError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"1")


def found(*paths, camera=None, **settings):
    return find_inputs(list(paths), camera, Settings(**settings), pytest.fail)


def test_a_folder_gives_each_recording_once_and_nothing_else(tmp_path):
    folder = tmp_path / "week"
    wanted = ["LOUD.MOV", "bag", "loose.mcap", "monday/cam.mp4", "tuesday/cam.mp4"]
    touch(folder, *(name for name in wanted if name != "bag"), "bag/metadata.yaml", "bag/bag_0.db3", "bag/bag_1.db3")
    touch(
        folder,
        "notes.txt",
        "rows.npy",
        "._cam.mp4",
        ".trash/old.mp4",
        "data/journal.sqlite3",
        "data/media/a/clip-0.mp4",
    )
    touch(folder, "out/cam.00-00-01.5.episode.mp4", "cam.01-00-01.5.alert-door.mp4", "cam.with-boxes.mp4")
    touch(tmp_path, "beside.mp4", "disk/far.mkv")
    links = {"monday/loop": folder, "up": tmp_path, "a-link": folder / "monday", "self.d": "self.d", "z": "../disk"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.mp4")
    assert [each.source for each in found(folder)] == [*wanted, "z/far.mkv"]
    assert [(each.source, each.in_folder) for each in found(folder / "bag")] == [("bag", False)]
    with pytest.raises(InputError, match="has no videos"):
        found(folder / "out")


def test_files_of_one_name_are_told_apart(tmp_path):
    touch(tmp_path, "monday/cam.mp4", "tuesday/cam.mp4", "door/1.mp4")
    monday, tuesday, door = (tmp_path / name for name in ("monday", "tuesday", "door"))
    for paths in ([monday, tuesday], [monday / "cam.mp4", tuesday / "cam.mp4"]):
        assert [each.source for each in found(*paths)] == ["monday/cam.mp4", "tuesday/cam.mp4"]
    assert [(each.source, each.camera) for each in found(monday / "cam.mp4", door / "1.mp4")] == [
        ("cam.mp4", "cam"),
        ("1.mp4", "1"),
    ]
    assert [each.camera for each in found(tmp_path, cameras={"door": {}})] == ["door", "monday-cam", "tuesday-cam"]


PART = st.text("aA-_ é=.", min_size=1, max_size=3).map(lambda text: f"x{text}") | st.just("long" * 20)


@given(
    st.sets(
        st.tuples(st.lists(PART, min_size=1, max_size=3).map("/".join), st.sampled_from([".mp4", ".avi"])),
        min_size=1,
        max_size=6,
    )
)
def test_any_names_give_valid_cameras_and_files_of_their_own(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("names")
    touch(folder, *map("".join, names))
    inputs, plan = found(folder), Plan(Settings(), drawn=folder)
    assert {each.source for each in inputs} == set(map("".join, names))
    assert len({plan.drawn_file(each).name.casefold() for each in inputs}) == len(names)
    assert all(is_camera_name(each.camera) and OWN_OUTPUT.fullmatch(plan.drawn_file(each).name) for each in inputs)


def test_no_output_may_be_an_input(tmp_path):
    touch(tmp_path, "phrases.csv", "cam.mp4", "cam.00-00-01.5.episode.mp4")
    (tmp_path / "same").symlink_to(tmp_path)
    with pytest.raises(InputError, match="is an input"):
        refuse_overwriting([tmp_path / "same" / "phrases.csv"], [tmp_path / "phrases.csv"])
    with pytest.raises(InputError, match="two outputs"):
        refuse_overwriting([tmp_path / "same" / "new.csv", tmp_path / "new.csv"], [])
    inputs = found(tmp_path / "cam.mp4", tmp_path / "cam.00-00-01.5.episode.mp4")
    assert Plan(Settings(), clips=tmp_path / "same").clip_among(inputs) == inputs[1].path
    assert Plan(Settings(), clips=tmp_path / "other").clip_among(inputs) is None


def test_a_result_is_reused_only_for_the_same_file_and_settings(tmp_path):
    def key(camera=None, **settings):
        settings = {"actions": [{"name": "waving", "examples": [str(tmp_path / "example.jpg")]}], **settings}
        return results_of([found(tmp_path, camera=camera)[0].id], Plan(Settings(**settings)), tmp_path)[0].key

    touch(tmp_path, "cam.mp4", "example.jpg")
    keys = [key(), key(sensitivity=0.7), key(timezone="Asia/Tokyo"), key(camera="door"), key(rules={"any": {}})]
    assert key(threads=3, http="off") == keys[0]
    for name in ("cam.mp4", "example.jpg"):
        before = (tmp_path / name).stat()
        (tmp_path / name).write_bytes(b"2")
        os.utime(tmp_path / name, ns=(before.st_atime_ns, before.st_mtime_ns))
        keys.append(key())
    assert len(set(keys)) == len(keys)


def test_the_same_command_cannot_run_twice_at_once_and_leaves_nothing(tmp_path):
    plan = Plan(Settings(data_dir=tmp_path))
    with work_folder([tmp_path], plan) as folder:
        assert folder.stat().st_mode & 0o077 == 0
        with pytest.raises(SensorError, match="running already"), work_folder([tmp_path], plan):
            pass
    assert not folder.exists()


MAY = datetime(2024, 5, 6, 20, 10, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("name", "tags", "moment"),
    [
        ("a.mp4", {"creation_time": "2024-05-06T20:10:00Z"}, MAY),
        ("a.mkv", {"creation_time": "2024-05-06T20:10:00Z"}, MAY),
        ("a.avi", {"date": "2024-05-06 22:10:00"}, MAY),
        ("a.mov", {"com.apple.quicktime.creationdate": "2024-05-06T16:10:00-0400", "creation_time": "2025-01-01"}, MAY),
        ("a.mp4", {}, None),
        ("a.mp4", {"date": "2024-05-06"}, None),
        *(("a.mp4", {"creation_time": f"{year}-01-01T00:00:07Z"}, None) for year in (1904, 1970, 2000)),
        ("a.mkv", {"creation_time": f"{time.gmtime().tm_year + 2}-01-01T00:00:07Z"}, None),
    ],
)
def test_the_time_of_day_comes_from_metadata_that_can_be_true(name, tags, moment, tmp_path):
    with av.open(
        str(tmp_path / name), "w", options={"movflags": "use_metadata_tags"} if ".mov" in name else {}
    ) as file:
        file.metadata.update(tags)
        stream = file.add_stream("mpeg4", rate=10, width=32, height=32)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))) + stream.encode())
    assert recorded_at(tmp_path / name, "Europe/Berlin") == moment


def test_search_reads_times_in_the_zone_of_the_settings():
    assert parse_time("2024-05-07 05:10", "--since", "Asia/Tokyo") == MAY
