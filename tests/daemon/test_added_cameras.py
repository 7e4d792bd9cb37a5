"""A camera's life in the real daemon, from a start with none."""

import json

import httpx
import pytest

from tests.support.daemon import Sensor, broken_promises
from tests.support.mqtt import Mosquitto
from tests.support.onvif import onvif_camera, streams_at
from tests.support.programs import wait_for
from tests.support.rtsp import RtspServer, encode_like_a_camera

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.slow]

LOGIN = ("admin", "p@ss w/o#r%41d")


def test_a_camera_is_added_renamed_kept_over_a_restart_and_removed(carphone, tmp_path):
    video = encode_like_a_camera(carphone, tmp_path / "car.mp4", "352:288")
    with (
        RtspServer(tmp_path, LOGIN) as server,
        onvif_camera(LOGIN, **streams_at(server)) as camera,
        Mosquitto(tmp_path) as broker,
        broker.subscriber() as mqtt,
        Sensor(tmp_path, "--actions", "swimming", env={"ACTION_SENSOR_MQTT__URL": broker.url}) as sensor,
        httpx.Client(base_url=f"{sensor.http}/api", trust_env=False, timeout=120) as web,
    ):

        def devices():
            configs = filter(None, mqtt.latest("homeassistant/#").values())
            return {json.loads(config)["device"]["name"] for config in configs} - {"Rule someone"}

        for path in ("small", "large"):
            server.publish(video, path)
        wait_for(lambda: sensor.health() and sensor.get("/readyz").is_success, 300, "the start")
        web.put("rules/someone", json={"rule": {"kinds": ["person"]}}).raise_for_status()
        form = {"name": "car", "address": camera.address, "username": LOGIN[0], "password": LOGIN[1]}
        web.post("cameras", json=form).raise_for_status()
        sensor.expect("alert", camera="car")
        web.put("cameras/car/title", json={"title": "Taxi"}).raise_for_status()
        wait_for(lambda: devices() == {"Taxi"}, what="the renamed device")
        assert [event["state"] for event in sensor.events if event["type"] == "status"] == ["online"]

        assert sensor.stop() == 0
        before = sensor.seq
        sensor.start()
        alert = sensor.expect("alert", before, 300, camera="car")
        web.delete("cameras/car").raise_for_status()
        sensor.expect("cleared", alert=alert["alert"])
        wait_for(lambda: not broken_promises(sensor.events) and not devices(), what="the end of all that it had")
        assert sensor.get("/readyz").is_success and "trial" not in sensor.log
        told = [sensor.log, str(sensor.events), str(mqtt.latest()), sensor.get("/api/events.csv?type=all").text]
        assert not any(secret in text for text in told for secret in ("w/o#r", "w%2Fo", "/small", "/large"))
