"""Recordings that a recorder has cut into files, with the time only in their names."""

import json
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor.analysis import series
from sensor.analysis.event_store import open_event_store
from sensor.analysis.file_times import time_in
from sensor.analysis.inputs import find_inputs
from sensor.analysis.plan import Plan
from sensor.analysis.series import dated
from sensor.capture.pieces import Piece, Pieces
from sensor.cli.analyze_runs import Run
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import Idle
from tests.support.capture import number_of, numbered
from tests.support.command import of_type, run_command
from tests.support.daemon import broken_promises
from tests.support.video import write_video

BERLIN = Settings(timezone="Europe/Berlin")
NIGHT = datetime.fromisoformat("2026-03-14T23:10:00+01:00").timestamp()


@pytest.fixture(scope="module")
def ten_seconds(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("piece") / "a.mp4", map(numbered, range(10)), 1)


def put(video, folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(video.read_bytes())


def recordings(*paths):
    return dated(find_inputs(list(paths), None, BERLIN, pytest.fail), BERLIN)


def groups(found):
    return [[file.source for file in each.files] for each in found]


@pytest.mark.parametrize(
    "name",
    [
        *("2026-03-14_23-10-00.mp4", "VID_20260314_231000.mp4", "ch01_20260314231000_20260314231010.dav"),
        *(
            "gate 2026.03.14 - 23.10.00.mkv",
            "2026-03-14T23:10.ts",
            "2026-03-14 23h10m00s.mp4",
            "20260314_231000123.mp4",
        ),
        *("14-03-2026_23-10-00.avi", "03-14-2026 11.10.00 PM.mp4", "14032026231000.mp4", "03-14-26_23-10-00.mp4"),
        *("20260314T221000Z.mp4", "2026-03-14T23-10-00+0100.mp4", "192.168.1.20_01_20260314231000.mp4"),
    ],
)
def test_a_name_tells_the_time(name):
    assert list(time_in(name, "Europe/Berlin").readings.values()) == [{NIGHT}]


@pytest.mark.parametrize(
    "name",
    [
        "2026-03-14.mp4",
        "20260314_0001.mp4",
        "20261314_231000.mp4",
        "20000101_000007.mp4",
        "20990314_231000.mp4",
        "abc_000010_000020.mp4",
        "1773526200.mp4",
        "120260314231000.mp4",
        "20260314_251000.mp4",
    ],
)
def test_other_numbers_are_no_time(name):
    assert time_in(name, None) is None


def test_a_name_with_two_readings_is_in_doubt_unless_its_neighbours_decide(ten_seconds, tmp_path):
    put(ten_seconds, tmp_path, "a/03-04-2026_23-10-00.mp4", "a/03-04-2026_23-10-10.mp4", "c/20251026_023000.mp4")
    put(ten_seconds, tmp_path, "b/03-04-2026_23-10-00.mp4", "b/14-03-2026_23-10-00.mp4")
    assert [(len(each.files), each.doubt) for each in recordings(tmp_path)] == [
        (2, "2026-03-04 23:10 CET or 2026-04-03 23:10 CEST"),
        (1, None),
        (1, None),
        (1, "2025-10-26 02:30 CEST or 2025-10-26 02:30 CET"),
    ]


def test_only_files_of_one_camera_that_follow_on_are_joined(ten_seconds, tmp_path):
    expected = [
        ["2026-03-14/20260314_235955.mp4", "2026-03-15/20260315_000005.mp4"],
        ["a_20260314_231000_231010.mp4", "a_20260314_231011_231021.mp4"],
        ["a_20260314_231023_231033.mp4"],  # after a gap
        ["a_20260314_231030_231040.mp4"],  # it overlaps
        ["b_20260314_231021_231031.mp4"],
        ["c/20260314_231000_ch1.mp4"],
        ["c/20260314_231010_ch2.mp4"],
        ["clip1.mp4"],
        ["clip2.mp4"],
        ["d/20260314_231010_ch1.mp4"],
        ["e/20260314_231000.mp4"],
        ["e/20260314_231010.mp4"],  # broken
        ["e/20260314_231020.mp4"],
    ]
    put(ten_seconds, tmp_path, *(name for names in expected for name in names))
    (tmp_path / "e/20260314_231010.mp4").write_text("broken")
    assert groups(recordings(tmp_path)) == expected
    assert groups(recordings(*(tmp_path / name for name in reversed(expected[1])))) == [expected[1]]


def test_a_long_run_is_cut(ten_seconds, tmp_path, monkeypatch):
    monkeypatch.setattr(series, "MAX_JOINED_SECONDS", 20)
    put(ten_seconds, tmp_path, *(f"20260314_2310{tens}0.mp4" for tens in range(5)))
    assert [len(each.files) for each in recordings(tmp_path)] == [2, 2, 1]


@settings(max_examples=25)
@given(st.lists(st.sampled_from([9, 10, 11]), max_size=6))
def test_frames_go_forward_and_keep_to_the_names(ten_seconds, gaps):
    starts = np.cumsum([0, *gaps]).tolist()
    frames = list(Pieces([Piece(ten_seconds, start) for start in starts]).frames())
    times, last = [time for time, _ in frames], frames[-1][1].to_ndarray(format="rgb24")
    assert all(0 < gap <= 2 for gap in np.diff(times)) and len(times) >= 9 * len(starts)
    assert abs(times[-1] - starts[-1] - number_of(last)) <= 1


def test_a_piece_that_cannot_be_read_costs_only_its_own_time(ten_seconds, tmp_path):
    pieces = Pieces([Piece(ten_seconds), Piece(tmp_path / "gone.mp4", 10), Piece(ten_seconds, 20)])
    assert len(list(pieces.frames())) == 20 and "gone.mp4" in pieces.damage[0]
    with pytest.raises(InputError, match="does not exist"):
        list(Pieces([Piece(tmp_path / "gone.mp4")]).frames())


def test_no_file_is_stored_twice_while_files_come_and_go(ten_seconds, tmp_path):
    plan, names = Plan(BERLIN.storing_in(tmp_path / "data")), [f"20260314_2310{tens}0.mp4" for tens in range(5)]
    idle = Idle(camera="cam", source="cam", at=1, episode="e" * 16, start=0, end=1, start_utc=None, end_utc=None)

    def newly_stored():
        with open_event_store(plan.settings) as store:
            jobs = Run(plan, store, None, None, False)._jobs(recordings(tmp_path / "in"), tmp_path)
            for job in filter(lambda job: job.stores, jobs):
                store.journal.append_recording(job.result.key, [(idle, None)])
        return groups(job.recording for job in jobs if job.stores)

    put(ten_seconds, tmp_path / "in", *names[:3])
    assert newly_stored() == [names[:3]] and newly_stored() == []
    put(ten_seconds, tmp_path / "in", *names[3:])
    (tmp_path / "in" / names[0]).unlink()
    assert newly_stored() == [names[3:]] and newly_stored() == []


RULES = """
timezone = "Europe/Berlin"
actions = ["falling down"]
rules.stay = { cameras = ["gate"], kinds = ["person"], for_seconds = 12 }
rules.day = { cameras = ["gate"], kinds = ["person"], hours = "06:00-22:00" }
rules.fall = { actions = ["falling down"] }
cameras = { gate = {}, canteen = {} }
"""


@pytest.mark.slow
def test_a_visit_and_a_fall_are_found_across_files(data, store, tmp_path):
    (tmp_path / "sensor.toml").write_text(RULES)
    done = run_command("analyze", data / "field/pieces", "--config", tmp_path / "sensor.toml", "--json", "--jobs=1")
    events = list(map(json.loads, done.stdout.splitlines()))
    assert done.returncode == 0 and broken_promises(events) == [], done.stderr
    assert [(each["camera"], each["rule"]) for each in of_type(events, "alert")] == [
        ("canteen", "fall"),
        ("gate", "stay"),
    ]
    (visitor,) = [each for each in of_type(events, "gone") if each["camera"] == "gate"]
    assert visitor["start_utc"] - NIGHT == pytest.approx(6, abs=1) and visitor["end"] == pytest.approx(20.2, abs=1)
