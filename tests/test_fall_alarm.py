"""The fall alarm as a whole: real falls over RTSP, with a fault at a random moment.

FALL_ALARM_SEED chooses other falls and moments.
"""

import os
import random
import signal
import subprocess
import time
from typing import NamedTuple

import cv2
import numpy as np
import pytest

from sensor.client import Client
from tests.support.command import of_type
from tests.support.daemon import Sensor, broken_promises
from tests.support.falls import FALL, FPS, LYING, falls_in, staying_down
from tests.support.programs import program, wait_for
from tests.support.video import read_pictures

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.slow]

STAY_SECONDS = 12
RULES = f"""
actions = ["{FALL}", "{LYING}"]
rules.alarm.actions = ["{FALL}", "{LYING}"]
rules.stays-down = {{kinds = ["person"], actions = ["{FALL}", "{LYING}"], for_seconds = {STAY_SECONDS}}}
rules.stays-fallen = {{actions = ["{FALL}"], for_seconds = {STAY_SECONDS}}}
"""
FALL_AT = 9.0  # every video is made to have its fall begin then
# The detector does not know these people where they lie, so a fall that nobody saw would stay unknown.
NOT_FOUND_LYING = "fall-19", "fall-25", "room2-fall-12", "room2-fall-14"
LIES_BEFORE = ("room4-fall-02",)  # on a bed, so the rule for lying fires before the fall
# Seconds from a fall's beginning. The slowest takes 4 to lie still, and only then can two observations find lying.
NAMED_WITHIN = {FALL: 5.0, LYING: 7.0}
FOUND_WITHIN = 12.0  # seconds from when the sensor can see again, on a machine that is busy with other tests


class Fall(NamedTuple):
    video: object
    frames: list  # small, until the last one is only held


def prepared(recording, folder):
    video, moving = staying_down(recording, folder / f"{recording.name}.mp4", FALL_AT, 75), folder / "moving.mp4"
    cut = "-t", str(FALL_AT - recording.fall + recording.duration), "-c", "copy"
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", "-i", video, *cut, moving], check=True)
    return Fall(video, [small(picture) for picture in read_pictures(moving)])


def small(picture):
    return cv2.resize(picture, (80, 60), interpolation=cv2.INTER_AREA).astype(float)


def pause_the_labeler(sensor, _):
    labeler = sensor.worker("labeler")
    labeler.send_signal(signal.SIGSTOP)
    time.sleep(5)
    labeler.send_signal(signal.SIGCONT)


def kill_the_labeler(sensor, _):
    sensor.worker("labeler").kill()


def kill_the_tracker(sensor, _):
    sensor.worker("features").kill()
    time.sleep(1)
    wait_for(lambda: sensor.health()["ready"], what="the new process")


def break_the_stream(sensor, cameras):
    cameras.server.stop()
    time.sleep(7)
    cameras.server.start()
    cameras.play()
    wait_until_watching(sensor)


def restart(sensor, _, number=signal.SIGTERM):
    sensor.stop(number)
    sensor.start()
    wait_until_watching(sensor)


def crash(sensor, cameras):
    restart(sensor, cameras, signal.SIGKILL)


def wait_until_watching(sensor):
    def is_watching():
        health = sensor.health()
        return health.get("ready") and all(camera["state"] == "online" for camera in health["cameras"].values())

    wait_for(is_watching, what="the cameras")


class Cameras:
    """Their videos run on by the clock, whether or not anyone can see them."""

    def __init__(self, server, falls):
        self.server, self._falls, self.began = server, falls, None

    def play(self):
        self.began = self.began or time.time()
        for name, fall in self._falls.items():
            self.server.publish(fall.video, name, skip=round(time.time() - self.began, 1))


@pytest.mark.parametrize(
    "fault", [pause_the_labeler, kill_the_labeler, kill_the_tracker, break_the_stream, restart, crash]
)
def test_a_fall_alerts_and_stays_down_whatever_fails(fault, data, rtsp, tmp_path):
    chance = random.Random(f"{os.environ.get('FALL_ALARM_SEED', 0)} {fault.__name__}")
    chosen = chance.sample([each for each in falls_in(data) if each.name not in NOT_FOUND_LYING + LIES_BEFORE], 2)
    falls = {each.name: prepared(each, tmp_path) for each in chosen}
    only_late = fault in (pause_the_labeler, kill_the_labeler)
    after = chance.uniform(-1, 2 if only_late else 7)
    print(f"{fault.__name__}, {after:.1f} s after {' and '.join(falls)} begin to fall")
    sources = "".join(f'cameras.{name}.source = "{rtsp.url(name)}"\n' for name in falls)
    (config := tmp_path / "sensor.toml").write_text(RULES + sources)
    cameras = Cameras(rtsp, falls)
    with Sensor(tmp_path, "--config", config) as sensor:
        wait_for(lambda: sensor.health().get("ready"), 120, "the start")
        cameras.play()
        fell = cameras.began + FALL_AT
        time.sleep(fell + after - time.time())
        fault(sensor, cameras)
        back = time.time()
        events = events_until_all_stay_down(sensor, falls)
        for name, fall in falls.items():
            alerts = [alert for alert in of_type(events, "alert") if alert["camera"] == name]
            first = alerts[0]
            was_seen = only_late or first["at_utc"] < fell + after
            latest = fell + NAMED_WITHIN[first["action"]] if was_seen else back + FOUND_WITHIN
            assert first["rule"] == "alarm" and fell - 1 < first["start_utc"] < latest, (name, first["action"])
            # Every later alert is about the same fall, and none comes before its time.
            assert [alert["start_utc"] for alert in alerts] == pytest.approx([first["start_utc"]] * len(alerts), abs=1)
            stays = [alert for alert in alerts if alert["rule"] != "alarm"]
            assert all(alert["at_utc"] - alert["start_utc"] >= STAY_SECONDS - 0.1 for alert in stays)
            assert "stays-fallen" in [alert["rule"] for alert in stays] or first["action"] != FALL
            for alert in alerts:
                check_picture(sensor, alert, fall, alert["start_utc"] - cameras.began if alert is first else None)
            if only_late:
                check_clip(sensor, first)
        assert [event for event in of_type(events, "cleared") if event["reason"] in ("ended", "actor_lost")] == []
        assert sensor.stop() == 0
    assert broken_promises(events + [event for event in sensor.events if event["seq"] > events[-1]["seq"]]) == []


def events_until_all_stay_down(sensor, cameras):
    """From the journal, as a subscriber misses some during a restart. It goes on until an all-clear would be due."""
    events, waiting, until = [], set(cameras), time.monotonic() + 60
    with Client(sensor.endpoint, since=0) as client:
        while time.monotonic() < until:
            if event := client.receive(0.2):
                events.append(event)
                if event["type"] == "alert" and event["rule"] == "stays-down" and event["camera"] in waiting:
                    waiting.remove(event["camera"])
                    until = until if waiting else time.monotonic() + 3
    assert not waiting, [event for event in events if event["type"] in ("alert", "cleared", "appeared", "changed")]
    return events


def check_picture(sensor, alert, fall, moment):
    """It shows the person during or after the fall, and at that `moment` of the video if one is given."""
    jpeg = np.frombuffer(sensor.get(f"/api/alerts/{alert['alert']}/picture").content, np.uint8)
    picture = small(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[..., ::-1])
    apart = np.array([np.abs(picture - frame).mean() for frame in fall.frames])
    shown = apart.argmin() / FPS
    assert shown > FALL_AT
    if moment is not None:
        near = np.abs(np.arange(len(apart)) / FPS - min(moment, len(apart) / FPS)) < 1.2
        assert apart[near].min() < apart.min() + 0.1
    left, top, right, bottom = (np.array(alert["box"]) * (80, 60, 80, 60)).round().astype(int)
    changed = np.abs(fall.frames[apart.argmin()] - fall.frames[0]).max(axis=2) > 25
    assert changed[top:bottom, left:right].mean() > 0.2  # its box is not on the empty room


def check_clip(sensor, alert):
    clips = sensor.get(f"/api/alerts/{alert['alert']}").json()["clips"]
    assert clips[0]["start"] < alert["start"] - 1
