"""Counts of real footage, through `analyze` and the daemon."""

import os
import shutil
import signal

import pytest

from tests.support.command import json_output, run_command
from tests.support.daemon import Sensor
from tests.support.programs import wait_for
from tests.support.rtsp import encode_like_a_camera
from tests.support.video import read_pictures, write_video

pytestmark = pytest.mark.usefixtures("store")

SETTINGS = """actions = []
timezone = "Asia/Kolkata"
[cameras.car]
record = false
zones.all = [[0, 0], [1, 0], [1, 1], [0, 1]]
"""


@pytest.mark.slow
def test_a_recording_counts_once_however_often_it_is_analysed(carphone, tmp_path):
    (config := tmp_path / "sensor.toml").write_text(SETTINGS)
    (folder := tmp_path / "copies").mkdir()
    shutil.copy(carphone, folder / "renamed.mp4")
    flags = "--camera", "car", "--config", config, "--data-dir", tmp_path / "data"
    assert "is not counted, since its time is unknown" in run_command("analyze", carphone, *flags).stderr
    reports = []
    for path in (folder, carphone):
        json_output("analyze", path, "--start", "2026-03-14T09:59:58", *flags)
        reports.append(json_output("report", "--picture", "--kind", "person", *flags))
    assert reports[0] == reports[1]
    found = [(row["start_local"], row["watched_seconds"], row["visits"]) for row in reports[0]]
    assert found == [("2026-03-14 09:00", 2, 1), ("2026-03-14 10:00", 2, 0)]


@pytest.mark.slow
def test_the_daemons_counts_outlast_a_crash(rtsp, carphone, tmp_path):
    pictures = read_pictures(carphone)
    video = write_video(tmp_path / "to-and-fro.mp4", pictures + pictures[::-1])
    url, config = rtsp.publish(encode_like_a_camera(video, tmp_path / "car.mp4", "352:288")), tmp_path / "sensor.toml"
    config.write_text(f'{SETTINGS}source = "{url}"')
    with Sensor(tmp_path, "--config", config) as sensor:
        sensor.expect("appeared", kind="person")

        def visits():
            return sum(row["visits"] or 0 for row in sensor.get("/api/counts?kind=person&picture=1").json()["rows"])

        before = wait_for(visits, 60, "a visit")
        os.killpg(sensor.process.pid, signal.SIGKILL)
        sensor.finish()
    rows = json_output("report", "--picture", "--kind", "person", "--data-dir", sensor.data_dir, "--config", config)
    assert sum(row["visits"] for row in rows) >= before
