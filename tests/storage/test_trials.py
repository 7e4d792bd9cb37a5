"""A run with other settings leaves a service's data folder as it was."""

import itertools
import os
import time
from contextlib import closing
from unittest import mock

import pytest

from sensor.cli.demo import daemon_environment
from sensor.config.loading import load_settings
from sensor.config.service import JournalSettings
from sensor.daemon.owner import Owner, trial_of
from sensor.storage.journal import Journal
from sensor.storage.media import MediaFolder
from tests.storage.format1.make import pictures
from tests.storage.test_format1 import EVENTS, EXPECTED, SETTINGS, unpack
from tests.support.command import json_output
from tests.support.daemon import Sensor
from tests.support.events import new_event
from tests.support.programs import wait_for
from tests.support.video import write_video
from tests.support.webhooks import Receiver

DAY = 86400
DOOR, YARD = "door=rtsp://127.0.0.1:1/door", "yard=rtsp://localhost:2/yard"
LIMITS, BROKER = {"JOURNAL__MAX_DAYS": "400"}, {"MQTT__URL": "mqtt://127.0.0.1:1"}
FILES = {
    "service.toml": SETTINGS + "mqtt.url = 'mqtt://127.0.0.1:1'",
    "copy.toml": SETTINGS + "mqtt.url = 'mqtt://127.0.0.1:2'",
    "quiet.toml": SETTINGS,
    "other.toml": "cameras.bench.source = 'a.mp4'",
}


def outline(folder, *sources, config=None, actions=None, **variables):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    config = config and folder / config
    environment = {f"ACTION_SENSOR_{name}": value for name, value in variables.items()}
    return Owner.of(load_settings(config, {"actions": actions}, sources, environment=environment), config)


@pytest.mark.parametrize(
    ("service", "sources", "later", "is_trial"),
    [
        ({"config": "service.toml"}, ["a.mp4"], {"actions": "waving"}, True),
        ({"config": "service.toml"}, [DOOR], {}, True),
        ({"config": "service.toml"}, [], {"config": "other.toml"}, True),
        ({"config": "service.toml"}, [], {"config": "quiet.toml"}, True),
        ({"config": "service.toml"}, [], {"config": "copy.toml"}, False),
        ({"config": "service.toml"}, [YARD], {"config": "service.toml"}, False),
        (LIMITS, [DOOR], {}, True),
        (LIMITS, [DOOR], {"JOURNAL__MAX_DAYS": "5"}, False),
        (BROKER, ["door=a.mp4"], {}, True),
        (BROKER, [YARD], {}, True),
        (BROKER, [DOOR], {"actions": "waving"}, True),
        (BROKER, [DOOR], {}, False),
        (BROKER, ["a.mp4"], BROKER, True),
        (BROKER, [YARD], BROKER, False),
        (BROKER, [], {"config": "quiet.toml"}, False),
        ({}, [DOOR], {"actions": "waving"}, False),
        ({}, [YARD], {}, False),
    ],
)
def test_a_trial_is_told_from_a_change_of_the_service(service, sources, later, is_trial, tmp_path):
    outline(tmp_path, DOOR, **service).save(tmp_path)
    assert (trial_of(tmp_path, outline(tmp_path, *sources, **later)) is not None) == is_trial


def test_a_settings_file_may_move(tmp_path):
    outline(tmp_path, config="service.toml").save(tmp_path)
    moved = outline(tmp_path, config="other.toml")
    (tmp_path / "service.toml").unlink()
    assert trial_of(tmp_path, moved) is None


@pytest.mark.parametrize(("days", "is_trial"), [(80, False), (300, True)])
def test_a_service_of_the_first_release_is_known_by_what_it_left(days, is_trial, tmp_path, machine):
    with closing(Journal(tmp_path, "box", JournalSettings(), live=True)) as journal:
        for _ in range(2):
            journal.append(new_event("status", "door", "rtsp://127.0.0.1:1/door", 0.0))
            machine.wait(days * DAY)
    assert trial_of(tmp_path, outline(tmp_path, "a.mp4")) and trial_of(tmp_path, outline(tmp_path, YARD))
    assert trial_of(tmp_path, outline(tmp_path, config="service.toml")) is None
    for source in (DOOR, DOOR.replace("door=", "")):
        assert (trial_of(tmp_path, outline(tmp_path, source)) is not None) == is_trial


@pytest.mark.usefixtures("store")
@pytest.mark.slow
def test_after_trials_the_service_finds_all_as_it_left_it_and_can_still_change_its_own_settings(tmp_path):
    data = unpack(tmp_path)
    clips = sorted(data.glob("media/*/*"))
    for clip in clips:
        os.utime(clip, (time.time() - 300 * DAY,) * 2)
    with mock.patch("time.time", return_value=EVENTS[-1]["at_utc"] + 300 * DAY):  # so that they are old on any date
        Journal(data, "box", JournalSettings()).close()
    video = write_video(tmp_path / "ball.mp4", itertools.islice(pictures(), 30, 150), fps=15)
    named = {"ACTION_SENSOR_LABELING__THRESHOLD": "0"}
    with Sensor(tmp_path, video, "--actions", "a red ball", env=named) as trial:
        assert trial.expect("labeled", action="a red ball")["trial"]
        assert trial.finish() == 0 and "this is a trial" in trial.log
    assert json_output("analyze", video, "--data-dir", data, env=named)

    with Receiver() as receiver:
        hook = f"webhooks.alarm = {{url = '{receiver.url}', secret = '{receiver.secret}'}}"
        (config := tmp_path / "sensor.toml").write_text(SETTINGS + hook)
        with Sensor(tmp_path, "--config", config) as service:

            def stored():
                return service.get("/api/events.json?type=all").json()

            service.expect("status", state="offline")
            wait_for(lambda: service.health()["queues"]["webhook alarm"] == 0)
            assert [event["action"] for event in receiver.events] == ["a square sliding", "a ball rolling"]
            assert service.get("/api/phrases").json()["phrases"] == EXPECTED["answers"]["phrases"]["phrases"]
            assert stored()[: len(EVENTS)] == EVENTS and all(clip.exists() for clip in clips)
            assert not any(event.get("trial") for event in stored()[: len(EVENTS) + 3])  # its own proposal's end
            assert service.stop() == 0

            config.write_text(SETTINGS.replace("365000", "30"))
            service.start()
            wait_for(lambda: service.health() and stored()[0]["seq"] > len(EVENTS))
            wait_for(lambda: not any(clip.exists() for clip in clips))
            assert MediaFolder(data).files() and not (data / "outputs" / "webhook" / "alarm.json").exists()


@pytest.mark.usefixtures("store")
def test_other_settings_can_take_a_folder_over(tmp_path):
    position = unpack(tmp_path) / "outputs" / "webhook" / "alarm.json"
    with Sensor(tmp_path, DOOR, "--take-over") as sensor:
        wait_for(lambda: not position.exists())
    assert "trial" not in sensor.log and trial_of(sensor.data_dir, outline(tmp_path, DOOR)) is None


def test_the_demo_keeps_away_from_the_services_outputs(tmp_path, monkeypatch):
    (config := tmp_path / "sensor.toml").write_text(f"models_dir = 'models'\n{FILES['service.toml']}")
    monkeypatch.setenv("ACTION_SENSOR_CONFIG", str(config))
    monkeypatch.setenv("ACTION_SENSOR_MQTT__TOPIC", "site")
    monkeypatch.delenv("ACTION_SENSOR_MODELS_DIR", raising=False)
    settings = load_settings(environment=daemon_environment())
    assert settings.mqtt is None and settings.models_dir == tmp_path / "models"
