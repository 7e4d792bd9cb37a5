"""Rules through the real daemon, with a real RTSP camera."""

import signal

import av
import cv2
import numpy as np
import pytest

from sensor.client import Client
from tests.support.command import of_type
from tests.support.daemon import Sensor, broken_promises
from tests.support.programs import wait_for
from tests.support.rtsp import encode_like_a_camera
from tests.support.video import read_pictures, write_video

pytestmark = pytest.mark.usefixtures("store")

RULES = """
rules.someone = {kinds = ["person"], for_seconds = 2}
rules.talk.actions = ["talking in a car"]
rules.dark.offline = true
rules.never.kinds = ["dog"]
"""


@pytest.mark.slow
def test_alerts_keep_their_evidence_and_clear_once_whatever_ends_them(rtsp, carphone, tmp_path):
    pictures = read_pictures(carphone)
    video = write_video(tmp_path / "to-and-fro.mp4", pictures + pictures[::-1])
    url, config = rtsp.publish(encode_like_a_camera(video, tmp_path / "car.mp4", "352:288")), tmp_path / "sensor.toml"
    config.write_text(f'actions = ["swimming"]\ncameras.car.source = "{url}"\n{RULES}')
    with Sensor(tmp_path, "--config", config) as sensor:

        def ended_by(fault, after):
            alert = sensor.expect("alert", after, rule="someone")
            fault()
            return sensor.expect("cleared", alert=alert["alert"])

        first = sensor.expect("alert", rule="someone")
        picture = cv2.imdecode(np.frombuffer(sensor.get(f"/api/alerts/{first['alert']}/picture").content, np.uint8), 1)
        red = (picture[..., 2] > 200) & (picture[..., :2] < 100).all(axis=2)
        assert picture.shape == (288, 352, 3) and red.sum() > 200
        assert sensor.expect("alert", rule="talk")["action"] == "talking in a car"
        lost = ended_by(rtsp.stop, 0)
        outage = sensor.expect("alert", rule="dark")
        rtsp.start()
        assert sensor.expect("cleared", alert=outage["alert"])["reason"] == "ended"

        # A rule about kinds needs no labeler, and health names the rule that does.
        labeler = sensor.worker("labeler")
        sensor.expect("alert", lost["seq"], rule="talk")
        labeler.send_signal(signal.SIGSTOP)
        died = ended_by(lambda: sensor.worker("features").kill(), lost["seq"])
        wait_for(lambda: any(each.endswith("miss an alert: talk") for each in sensor.health()["problems"]), what="it")

        crashed = sensor.expect("alert", died["seq"], rule="someone")
        sensor.stop(signal.SIGKILL)
        sensor.start()
        wait_for(lambda: sensor.health().get("ready"), what="the restart")
        last = sensor.expect("alert", crashed["seq"], rule="someone")
        with Client(sensor.endpoint, since=0, types=["alert", "cleared"]) as client:
            replayed = []
            while not replayed or replayed[-1]["seq"] < last["seq"]:
                replayed.append(client.receive(30))
        clip = sensor.get(sensor.get(f"/api/alerts/{first['alert']}").json()["clips"][0]["url"]).content
        assert sensor.stop() == 0

    events = replayed + [event for event in sensor.events if event["seq"] > last["seq"] and "alert" in event]
    assert broken_promises(events) == [] and {event["rule"] for event in events} == {"someone", "talk", "dark"}
    reasons = [event["reason"] for event in of_type(events, "cleared") if event["rule"] == "someone"]
    assert reasons == ["camera_lost", "stopped", "stopped", "stopped"]
    assert len([event for event in of_type(events, "alert") if event["rule"] == "dark"]) == 1
    (tmp_path / "clip.mp4").write_bytes(clip)
    with av.open(str(tmp_path / "clip.mp4")) as container:
        assert sum(1 for _ in container.decode(video=0)) > 30
