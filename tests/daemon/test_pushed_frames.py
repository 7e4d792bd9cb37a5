"""The two examples push to the real daemon."""

import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest

from tests.support.command import of_type
from tests.support.daemon import Sensor, broken_promises
from tests.support.programs import compiled_example, free_port, wait_for
from tests.support.video import read_pictures, write_video

pytestmark = pytest.mark.usefixtures("store")

EXAMPLE = Path(__file__).parents[2] / "examples" / "push_frames.py"
SETTINGS = """
actions = ["talking in a car"]
tracks.publish = true
rules.someone.kinds = ["person"]
"""


def test_stamps_and_ids_come_back_through_an_outage_and_a_change_of_size(carphone, tmp_path):
    pictures, port, config = read_pictures(carphone), free_port(), tmp_path / "sensor.toml"
    endpoint, cpp = f"tcp://127.0.0.1:{port}", compiled_example("push_frames", tmp_path)
    video = write_video(tmp_path / "long.mp4", (pictures + pictures[::-1]) * 8)
    config.write_text(SETTINGS)
    with Sensor(tmp_path, f"head=push://:{port}", "--config", config) as sensor:
        wait_for(lambda: sensor.health().get("ready"), 200)
        began = time.time()
        with subprocess.Popen([sys.executable, EXAMPLE, video, endpoint]) as python:
            try:
                alert = sensor.expect("alert")
            finally:
                python.kill()
        lost = sensor.expect("status", alert["seq"], state="offline")
        assert f"pushes to {endpoint}" in lost["reason"]
        assert sensor.expect("cleared")["reason"] == "camera_lost"

        with subprocess.Popen([cpp, endpoint, "320", "180"], stdin=subprocess.PIPE) as process:

            def feed():
                process.stdin.write(cv2.resize(pictures[len(sensor.messages) % 120], (320, 180)).tobytes())
                return len(of_type(sensor.events, "alert")) == 2

            wait_for(feed, 120, "the second alert")
        picture = sensor.get(f"/api/alerts/{alert['alert']}/picture")
        assert picture.status_code == 200 and sensor.stop() == 0

    events = [event for _, event in sensor.messages if "at" in event and event["at"] > 0]
    assert broken_promises(sensor.events) == [] and {"tracks", "labeled", "gone", "idle"} <= {e["type"] for e in events}
    starts = {}
    for event in events:
        assert began < event["stamp"] <= event["at_utc"] + 0.001 and isinstance(event["frame"], int), event
        assert ("start_stamp" in event, "end_stamp" in event) == ("start" in event, event.get("end") is not None)
        if "start" in event:
            assert event["start_stamp"] <= event.get("end_stamp", event["stamp"]) <= event["stamp"]
            assert starts.setdefault(event["start"], event["start_stamp"]) == event["start_stamp"]
    assert of_type(events, "status")[-2]["stamp"] > lost["at_utc"]
