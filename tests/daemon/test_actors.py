"""Actors through the real daemon."""

import json
import signal
import subprocess
import time
from unittest import mock

import pytest

from sensor.actors import tracker
from sensor.capture.recording import Recording
from sensor.client import Client
from sensor.config.loading import load_settings
from sensor.core.steps import StepFormat
from sensor.daemon.camera_worker import CameraWorker
from sensor.daemon.cameras import play_orders
from sensor.daemon.features_process import Feeds
from sensor.daemon.messages import Stop, Watch, WatchReport
from tests.support.command import COMMAND, of_type
from tests.support.daemon import Sensor, broken_promises
from tests.support.mqtt import Mosquitto
from tests.support.programs import wait_for
from tests.support.rtsp import encode_like_a_camera
from tests.support.video import read_pictures, write_video
from tests.support.webhooks import Receiver

pytestmark = pytest.mark.usefixtures("store")


def reload(sensor, config, text):
    config.write_text(text)
    sensor.process.send_signal(signal.SIGHUP)


def phrases(event):
    return {action["name"] for action in event["actions"]}


@pytest.mark.slow
def test_each_actor_is_gone_exactly_once_whatever_ends_it(rtsp, carphone, tmp_path):
    pictures = read_pictures(carphone)
    video = write_video(tmp_path / "to-and-fro.mp4", pictures + pictures[::-1])
    url, config = rtsp.publish(encode_like_a_camera(video, tmp_path / "car.mp4", "352:288")), tmp_path / "sensor.toml"
    config.write_text(
        settings := f'tracks.publish = true\nactions = ["talking in a car"]\ncameras.car.source = "{url}"'
    )
    with Sensor(tmp_path, "--config", config) as sensor, Client(sensor.endpoint, since=0) as client:

        def ended_by(fault, after):
            actor = sensor.expect("appeared", after)["actor"]
            wait_for(lambda: len(sightings(actor)) > 3, what="tracks")
            fault()
            return sensor.expect("gone", actor=actor)

        def sightings(actor):
            tracks = of_type([event for _, event in sensor.messages], "tracks")
            return [event for event in tracks if actor in [place["actor"] for place in event["actors"]]]

        def crash():
            sensor.stop(signal.SIGKILL)
            sensor.start()
            # What it publishes at once is over before a subscriber is back, so only replay brings it.
            sensor.expect("status", last := sensor.seq, state="online")
            with Client(sensor.endpoint, since=last, types=["gone", "status"]) as replay:
                while (event := replay.receive(timeout=30))["type"] == "gone":
                    sensor.messages.append(("", event))

        listen = [*COMMAND, "listen", sensor.endpoint, "--type", "tracks", "--json"]
        with subprocess.Popen(listen, stdout=subprocess.PIPE) as listener:
            try:
                sensor.expect("appeared")
                assert json.loads(listener.stdout.readline())["type"] == "tracks"
            finally:
                listener.kill()
        gone = ended_by(sensor.worker("features").kill, 0)
        last = sightings(gone["actor"])[-1]
        assert gone["interrupted"] and (gone["end"], gone["end_utc"]) >= (last["start"], last["start_utc"])

        sensor.worker("labeler").kill()
        frozen_at = []
        gone = ended_by(lambda: frozen_at.append(time.time()) or rtsp.freeze(), gone["seq"])
        rtsp.thaw()
        assert "interrupted" not in gone and gone["end_utc"] < frozen_at[0] + 1 < gone["at_utc"] - 2

        gone = ended_by(lambda: reload(sensor, config, f"{settings}\ncameras.car.loop = true"), gone["seq"])
        gone = ended_by(crash, gone["seq"])
        assert gone["interrupted"]

        sensor.expect("appeared", gone["seq"])
        sensor.process.terminate()
        events = [*iter(lambda: client.receive(timeout=3), None)]
        assert sensor.finish() == 0
    events += [event for event in sensor.events if event["seq"] > events[-1]["seq"]]
    assert [event["seq"] for event in events] == list(range(1, sensor.seq + 1))
    assert broken_promises(events) == [] and "Traceback" not in sensor.log
    gone_at = {event["actor"]: event["seq"] for event in of_type(events, "gone")}
    assert all(event["seq"] < seq for actor, seq in gone_at.items() for event in sightings(actor))
    for event in of_type(events, "gone") + of_type(events, "closed"):
        assert event["start_utc"] <= event["end_utc"] <= event["at_utc"] + 0.5


@pytest.mark.slow
def test_a_fall_raises_its_alerts_and_whoever_lies_still_stays_named_even_by_new_phrases(data, tmp_path):
    pictures = read_pictures(data / "cameras" / "canteen-b.avi")[75:]
    video = write_video(tmp_path / "fall.mp4", pictures + pictures[-1:] * 25 * 120, 25)
    config, lying = tmp_path / "sensor.toml", "action-sensor/box/fall/actions/lying_on_the_ground"
    with Mosquitto(tmp_path) as broker, broker.subscriber() as heard, Receiver() as receiver:
        outputs = f"""
            name = "box"
            mqtt = {{url = "{broker.url}", hold_seconds = 1}}
            webhooks.fall = {{url = "{receiver.url}", secret = "{receiver.secret}", actions = ["falling down"]}}
            """
        config.write_text(f'actions = ["falling down", "lying on the ground"]{outputs}')
        with Sensor(tmp_path, video, "--config", config) as sensor:
            sensor.expect("appeared")
            sensor.worker("labeler").suspend()  # a labeler that is late must still see the fall
            time.sleep(6)
            sensor.worker("labeler").resume()
            assert receiver.expect()["action"] == "falling down"
            heard.expect_state(lying, "ON")
            heard.expect_state("action-sensor/box/fall/actions/falling_down", "OFF")
            sensor.worker("labeler").kill()
            wait_for(lambda: sensor.health()["restarts"]["labeler"] and sensor.health()["ready"], 120)
            time.sleep(7)  # for a few looks at him
            assert heard.texts(lying) == ["OFF", "ON"]
            assert heard.latest()["action-sensor/box/fall/counts/person"] == "1"

            mark = sensor.seq
            reload(sensor, config, f'actions = ["falling down", "lying on the floor"]{outputs}')
            assert phrases(sensor.expect("changed", mark)) == {"lying on the floor"}
            assert sensor.stop() == 0
        assert phrases(heard.expect("gone", kind="person")) >= {"falling down", "lying on the ground"}
    assert broken_promises(sensor.events) == [] and len(receiver.events) == 1


def test_more_actors_than_are_followed_is_a_trouble_of_that_camera(data, tmp_path, monkeypatch):
    monkeypatch.setattr(tracker, "MAX_ACTORS", 2)
    monkeypatch.setattr("sensor.daemon.features_process.REPORT_SECONDS", 0)
    video = data / "cameras" / "walkway-01.mp4"
    settings = load_settings(None, {"data_dir": tmp_path}, [f"walkway={video}"])
    camera = CameraWorker(play_orders(settings)["walkway"], None, "text", None)
    with Recording(video) as recording:
        for step, _ in zip(recording.steps(StepFormat()), range(10), strict=False):
            camera.ring.write(step)
    orders = [(Watch("walkway", "", False, []), camera.ring.descriptor), *[(None, None)] * 10, (Stop(), None)]
    Feeds(parent := mock.Mock(**{"receive.side_effect": orders}), settings).run()
    assert camera.crowded.check(time.monotonic()) is None
    for (message,), _ in parent.send.call_args_list:
        if isinstance(message, WatchReport):
            camera.note(message.cameras["walkway"])
    assert camera.crowded.check(time.monotonic()).startswith("camera walkway: it shows more than")
    assert camera.status.steps == 10 and camera.status.looks > 0
