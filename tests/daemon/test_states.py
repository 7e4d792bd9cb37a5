"""States with the real models: in `analyze`, in a `Watcher`, and taught to a running daemon."""

from dataclasses import replace
from unittest import mock

import cv2
import httpx
import pytest

from sensor.config.settings import Settings
from sensor.daemon.labeler_worker import LabelerWorker
from sensor.daemon.messages import Answered
from sensor.embedded import Watcher
from sensor.naming.jobs import Answer, LiveJob
from tests.support.command import json_output, of_type
from tests.support.daemon import Sensor
from tests.support.events import new_event
from tests.support.programs import wait_for
from tests.support.video import read_pictures, write_video

ZONE = [[0.34, 0.42], [0.64, 0.42], [0.64, 0.64], [0.34, 0.64]]
SETTINGS = f'actions = []\ndetector = "none"\ncameras.lot.zones.bay = {ZONE}\n'


@pytest.fixture
def lot(store, data):
    """20 s at 15 fps, in which a parked car drives off at 15 s."""
    return data / "everyday" / "lot-in.mp4"


@pytest.mark.slow
def test_analyze_and_a_watcher_tell_of_a_car_that_leaves(lot, tmp_path):
    pictures = read_pictures(lot)
    for name, picture in ("taken", pictures[0]), ("free", pictures[-1]):
        cv2.imwrite(str(tmp_path / f"{name}.jpg"), cv2.resize(picture[..., ::-1], (1920, 1080)))
    (config := tmp_path / "sensor.toml").write_text(f"""{SETTINGS}
        cameras.lot.states.shown = {{ zone = "bay", values = {{ taken = ["taken.jpg"], free = ["free.jpg"] }} }}
        cameras.lot.states.said = {{ zone = "bay", values = {{ taken = "a parked car", free = "an empty parking space" }} }}
        rules.gone = {{ state = "shown:free" }}""")  # noqa: E501
    with Watcher("lot", config=config) as watcher:
        watched = [event for index, picture in enumerate(pictures) for event in watcher.push(picture, index / 15)]
    for events in json_output("analyze", lot, "--camera", "lot", "--config", config), watched:
        told = [(event["name"], event["value"], event["start"] > 15) for event in of_type(events, "state")]
        assert sorted(told) == [
            (name, *rest) for name in ("said", "shown") for rest in [("free", True), ("taken", False)]
        ]
        assert [alert["at"] > 15 for alert in of_type(events, "alert")] == [True]


@pytest.mark.slow
def test_a_running_daemon_is_taught_and_tells_again_after_a_restart(lot, tmp_path):
    video = write_video(tmp_path / "lot.mp4", read_pictures(lot)[:60], 15)
    (config := tmp_path / "sensor.toml").write_text(SETTINGS)
    with (
        Sensor(tmp_path, f"lot={video}", "--loop", "--config", config) as sensor,
        httpx.Client(base_url=f"{sensor.http}/api/cameras/lot", trust_env=False, timeout=120) as web,
    ):
        sensor.expect("status", state="online")
        web.post("states", json={"state": "bay", "zone": "bay", "values": ["taken", "free"]}).raise_for_status()
        sensor.expect("state", value="unknown")
        web.post("states/examples", json={"state": "bay", "value": "taken"}).raise_for_status()
        assert sensor.expect("state", value="taken", zones=["bay"])["start_utc"] > 0
        wait_for(lambda: web.get("states").json()["states"][0]["value"] == "taken", what="the current value")
        assert sensor.stop() == 0
        before = sensor.seq
        sensor.start()
        sensor.expect("state", before, value="taken")


def test_a_waiting_zone_outlasts_its_job_and_is_not_told_of_after_its_stream():
    labeler = LabelerWorker(Settings(), mock.Mock(), publisher := mock.Mock())
    job, state = LiveJob("lot", "s", 0, 0, frozenset(), []), new_event("state", start=0.0, name="bay", value="free")
    for breaks in (False, True):
        labeler.add(replace(job, zones={"bay": "an offer"}))
        labeler.add(job)
        labeler._in_hand = labeler.queue.take(0)
        assert labeler._in_hand.job.zones == {"bay": "an offer"}
        if breaks:
            labeler.queue.stream_broke("lot")
        labeler.on_message(Answered(Answer(states=[state])))
        assert publisher.publish.call_count == 1
