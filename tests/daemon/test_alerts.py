"""Alerts from the real daemon."""

import signal
from unittest import mock

import cv2
import numpy as np
import pytest

from sensor.config.settings import Settings
from sensor.core.unfinished import Unfinished
from sensor.daemon.alarm import Alarm
from sensor.rules.incidents import RuleTime
from sensor.storage.arming import Arming
from sensor.storage.media import MediaFolder
from tests.support.daemon import Sensor
from tests.support.events import new_event
from tests.support.mail import Mailpit, pictures_in, text_of
from tests.support.mqtt import Mosquitto
from tests.support.programs import wait_for
from tests.support.webhooks import Receiver


@pytest.mark.usefixtures("motion_only")
def test_alerts_outlast_an_outage_and_a_crash(street, tmp_path):
    config = tmp_path / "sensor.toml"
    with Mosquitto(tmp_path) as broker, broker.subscriber() as heard, Receiver() as receiver:
        config.write_text(
            f"name = 'box'\nactions = ['riding a bicycle']\nlabeling.threshold = 0\nmqtt.url = '{broker.url}'\n"
        )
        receiver.answer = lambda _: 503
        with Sensor(tmp_path, f"street={street}", "--loop", "--config", config) as sensor:
            assert heard.expect("status", state="online")["seq"] == 1
            with config.open("a") as file:
                file.write(f"webhooks.alarm = {{url = '{receiver.url}', secret = '{receiver.secret}'}}\n")
            sensor.process.send_signal(signal.SIGHUP)
            wait_for(lambda: any("webhook alarm" in text for text in sensor.health()["problems"]), 120)
            assert sensor.get("/readyz").status_code == 200
            assert 'sensor_queue_depth{queue="webhook alarm"}' in sensor.get("/metrics").text
            assert "T0KEN" not in sensor.get("/healthz").text
            wait_for(lambda: "ON" in heard.texts("action-sensor/box/street/actions/riding_a_bicycle"))

            sensor.stop(signal.SIGKILL)
            heard.expect_state("action-sensor/box/availability", "offline")
            receiver.answer, crash = lambda _: 200, sensor.seq
            sensor.start()
            assert receiver.expect(action="riding a bicycle")["seq"] <= crash
            sensor.expect("status", after=crash, state="online")
            assert sensor.stop() == 0
        wait_for(lambda: {event["seq"] for event in heard.events} == set(range(1, sensor.seq + 1)))
        assert heard.latest()["action-sensor/box/street/activity"] == "OFF"
        assert "T0KEN" not in sensor.log and "Traceback" not in sensor.log


def test_a_person_in_the_footage_becomes_a_mail_with_the_picture(store, street, tmp_path):
    with Mailpit(tmp_path) as server, Receiver() as receiver:
        (config := tmp_path / "sensor.toml").write_text(
            f"actions = ['walking']\nnotify.mail.url = '{server.url}'\n"
            f"webhooks.alarm = {{url = '{receiver.url}', secret = '{receiver.secret}'}}\n"
            "rules.visitor = {kinds = ['person'], notify = ['mail', 'alarm']}\n"
            "rules.herd = {kinds = ['animal'], at_least = 5, notify = ['mail']}"
        )
        with Sensor(tmp_path, f"street={street}", "--loop", "--config", config) as sensor:
            alert, mail = sensor.expect("alert"), server.expect()[0]
            fetched = sensor.get(receiver.expect(alert=alert["alert"])["picture"]).content
        assert not any("herd" in text_of(each) for each in server.mails())
    assert mail["subject"].endswith("A person is in view (street)") and "T0KEN" not in sensor.log
    assert "http" not in text_of(mail)  # no phone could open a link to loopback
    assert pictures_in(mail) == [fetched] and cv2.imdecode(np.frombuffer(fetched, np.uint8), 1).shape[1] >= 320


def test_an_alert_from_a_final_name_has_the_time_the_picture_and_the_clip_of_its_proposal(tmp_path):
    fields = {"cameras": {"door": {"source": "door.mp4"}}, "rules": {"fire": {"actions": ["smoke"]}}}
    settings, told, media = Settings.checked(fields | {"data_dir": tmp_path}, "settings"), [], MediaFolder(tmp_path)
    alarm = Alarm(settings, Arming(tmp_path), {"door": mock.Mock()}, Unfinished(), told.append, told.append)
    ids = {"id": "1" * 16, "episode": "2" * 16, "start": 10.0, "start_utc": 5010.0, "end": 40.0}
    cv2.imwrite(
        str(media.make_room_for(media.snapshot(ids["episode"], ids["id"]))),
        np.full((90, 160, 3), (200, 0, 0), np.uint8),
    )
    alarm.follow(new_event("started", at=10.5, **ids))
    alarm.advance(RuleTime("door", "", 45.0, 45.0, None))
    smoke = {"name": "smoke", "score": 0.9, "actor": None, "box": None}
    alarm.follow(new_event("labeled", at=42.0, action="smoke", actions=[smoke], **ids))
    (alert,) = told
    assert (alert.start, alert.start_utc, alert.clip) == (10.0, 5010.0, ids["episode"])
    assert np.allclose(cv2.imread(str(media.snapshot(alert.alert, alert.alert))), (200, 0, 0), atol=5)
