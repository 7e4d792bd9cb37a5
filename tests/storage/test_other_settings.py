"""Whatever settings a start has, it deletes nothing that the earlier ones kept until it has run for a day."""

import itertools
import os
import signal
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.cli.demo import daemon_environment
from sensor.config.loading import load_settings
from sensor.config.rules import RuleSettings
from sensor.config.service import JournalSettings, MediaSettings
from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.storage import run_clock
from sensor.storage.arming import Arming
from sensor.storage.elapsed import DAY
from sensor.storage.journal import Journal
from sensor.storage.limits import Limits
from sensor.storage.media import MediaFolder
from sensor.storage.run_clock import RunClock, ask_to_confirm
from sensor.storage.sweeper import Sweeper
from tests.storage.format1.make import pictures
from tests.storage.test_format1 import EVENTS, EXPECTED, SETTINGS, unpack
from tests.storage.test_media import MB, disk, record  # noqa: F401
from tests.support.command import COMMAND, json_output
from tests.support.daemon import Sensor
from tests.support.events import new_event
from tests.support.programs import wait_for
from tests.support.video import write_video
from tests.support.webhooks import Receiver

HOUR = 3600


def run(folder, seconds=3, **limits):
    """Does what a daemon does with its limits. Returns what health says, and how many events are left."""
    settings = Settings(journal=JournalSettings(**limits), media=MediaSettings(**limits))
    kept, sweeper = Limits(folder, clock := RunClock(folder), settings), Sweeper(folder)
    with closing(Journal(folder, "box", kept.journal()[0], live=True)) as journal:
        clock.now += seconds
        kept.follow(settings)
        journal.limits, _ = kept.journal()
        journal.maintain()
        sweeper.sweep(*kept.media())
        clock.save()
        return kept.problem(journal.count_beyond, *sweeper.spared), len(journal.after(0, 999).events)


def fill(folder, machine):
    """Stores an event and a clip of 1 MB for each of the last ten days."""
    clips = []
    with closing(Journal(folder, "box", JournalSettings(), live=True)) as journal:
        for index in range(10):
            journal.append(new_event("status", "door", "door.mp4", 0.0))
            clips.append(record(MediaFolder(folder), index, MB))
            machine.wait(DAY)
    return lambda: sum(clip.exists() for clip in clips)


def test_a_lower_limit_says_what_will_go_and_waits_for_a_day_of_running(tmp_path, machine, caplog):
    run(tmp_path)
    clips = fill(tmp_path, machine)
    problem, events = run(tmp_path, max_days=3.5)
    assert "media.max_days = 3.5 will apply after 24 more hour(s)" in problem and problem in caplog.text
    assert "about 7 event(s) and 7 snapshot(s) and clip(s) of 7.0 MB" in problem and (events, clips()) == (10, 10)
    machine.wait(2 * DAY)  # stopped
    assert run(tmp_path, 23 * HOUR, max_days=3.5)[1] == clips() == 10
    assert run(tmp_path, HOUR, max_days=3.5) == (None, 1) and clips() == 1


def test_the_services_own_limits_come_back_without_a_word(tmp_path, machine):
    run(tmp_path)
    clips = fill(tmp_path, machine)
    assert "8 snapshot(s) and clip(s)" in run(tmp_path, 23 * HOUR, max_mb=2)[0]
    assert run(tmp_path, 2 * HOUR) == (None, 10)
    assert run(tmp_path, 2 * HOUR, max_mb=2)[0] and clips() == 10


@pytest.mark.parametrize("record", [None, ""])
def test_a_folder_whose_limits_are_unknown_loses_nothing_for_a_day(tmp_path, machine, record):
    clips = fill(tmp_path, machine)
    if record is not None:
        (tmp_path / "limits.json").write_text(record)
    machine.wait(200 * DAY)
    for limits in ({}, {"max_days": 1}, {}):
        problem, events = run(tmp_path, 20 * HOUR, **limits)
        assert "will delete about 10 event(s) and 10 snapshot" in problem and events == clips() == 10
    assert run(tmp_path, 4 * HOUR) == (None, 0) and clips() == 0


def test_the_disks_reserve_is_kept_while_limits_wait(tmp_path, disk):  # noqa: F811
    clips = [record(MediaFolder(tmp_path), index, 200 * MB, days=300 - index) for index in range(10)]
    disk.others = disk.total - 2400 * MB
    assert "8 snapshot(s)" in run(tmp_path)[0]
    assert [clip.exists() for clip in clips] == [False] * 2 + [True] * 8


@given(st.lists(st.tuples(st.sampled_from([1, 7, 30]), st.sampled_from([0, 10, 15, 24])), min_size=1, max_size=6))
def test_the_limit_in_force_is_the_highest_since_one_last_ran_for_a_day(runs):
    with tempfile.TemporaryDirectory() as name:
        clock, expected = RunClock(folder := Path(name)), 0
        for days, same in itertools.groupby(runs, lambda each: each[0]):
            settings, ran = Settings(media=MediaSettings(max_days=days)), 0
            for _, hours in same:
                limits = Limits(folder, clock, settings)
                clock.now, ran = clock.now + hours * HOUR, ran + hours
                limits.follow(settings)
                expected = days if ran >= 24 else max(expected, days)
                assert limits.media()[0].max_days == expected


def test_nothing_is_confirmed_for_a_sensor_that_is_not_running(tmp_path, monkeypatch):
    monkeypatch.setattr(run_clock, "ANSWER_SECONDS", 0.1)
    with pytest.raises(SensorError, match="no sensor is running"):
        ask_to_confirm(tmp_path)
    (tmp_path / run_clock.REQUEST_NAME).touch()  # of a command that was killed
    (clock := RunClock(tmp_path)).tick()
    assert clock.now < 1


def test_a_rule_that_comes_back_is_still_disarmed_and_another_of_its_name_is_not(tmp_path):
    def start(**seconds):
        arming = Arming(tmp_path)
        arming.note_rules({name: RuleSettings(for_seconds=value) for name, value in seconds.items()})
        return arming

    start(door=1).disarm("door")
    assert not start(door=2).is_armed("door")  # it was only changed
    start(fall=1).disarm("fall")
    assert not start(door=2).is_armed("door") and start(fall=5).is_armed("fall")


@pytest.mark.usefixtures("store")
def test_a_copy_of_the_settings_takes_nothing_from_the_service_until_it_is_confirmed(tmp_path):
    data, config = unpack(tmp_path), tmp_path / "sensor.toml"
    clips = sorted(data.glob("media/*/*"))
    for clip in clips:
        os.utime(clip, (time.time() - 3 * DAY,) * 2)

    def configure(receiver, days, zone="porch"):
        config.write_text(
            SETTINGS.replace("media.max_days = 365000", f"media.max_days = {days}")
            + f"cameras.gate = {{source = 'rtsp://127.0.0.1:1/', zones.{zone} = [[0, 0], [1, 0], [1, 1]]}}\n"
            + f"webhooks.alarm = {{url = '{receiver.url}', secret = '{receiver.secret}'}}\n"
            + f"webhooks.siren = {{url = '{receiver.url}', secret = '{receiver.secret}'}}"
        )

    def problems(*words):
        def found():
            text = "\n".join(sensor.health().get("problems", ()))
            return all(each in text for each in words) and text

        return wait_for(found, what=words)

    with Receiver() as own, Receiver() as other:
        own.answer = lambda _: 503
        configure(own, 365)
        with Sensor(tmp_path, "--config", config) as sensor:
            problems("answered 503")
            rule = {"zones": ["porch"], "notify": ["siren"]}
            assert sensor._web.put("/api/rules/porch", json={"rule": rule}).is_success
            assert sensor._web.post("/api/rules/porch/disarm").is_success and sensor.stop() == 0

            configure(other, 1, zone="step")
            sensor.start()
            problems(f"delete {len(clips)} snapshot", "events wait for an address", "set aside", "it gets nothing")
            assert sensor.stop() == 0 and "will delete" in sensor.log

            configure(own, 365)
            sensor.start()
            assert "limits" not in problems("answered 503") and all(clip.exists() for clip in clips)
            assert sensor.get("/api/rules/porch").json()["state"] == "disarmed" and not other.tries

            configure(own, 1)
            wait_for(lambda: sensor.get("/readyz").is_success)
            sensor.process.send_signal(signal.SIGHUP)
            problems("will delete")
            assert all(clip.exists() for clip in clips)
            subprocess.run([*COMMAND, "confirm", "--data-dir", data], check=True, capture_output=True)
            wait_for(lambda: not any(clip.exists() for clip in clips))


@pytest.mark.usefixtures("store")
@pytest.mark.slow
def test_the_end_of_a_killed_runs_alert_goes_to_that_runs_webhook(tmp_path):
    config, raised = tmp_path / "sensor.toml", []
    with Receiver() as own, Receiver() as other:
        for receiver in (own, other, own, other):
            hook = f"webhooks.alarm = {{url = '{receiver.url}', secret = '{receiver.secret}'}}"
            config.write_text(f"{SETTINGS}rules.lost = {{offline = true, notify = ['alarm']}}\n{hook}")
            with Sensor(tmp_path, "--config", config) as sensor:
                raised.append(receiver.expect(alert=sensor.expect("alert")["alert"])["alert"])
    for receiver, (first, second) in ((own, raised[::2]), (other, raised[1::2])):
        got = dict.fromkeys((event["type"], event["alert"]) for event in receiver.events)  # a kill may repeat one
        assert list(got) == [("alert", first), ("cleared", first), ("alert", second)]


@pytest.mark.usefixtures("store")
@pytest.mark.slow
def test_after_a_run_on_a_file_and_an_analysis_the_service_finds_all_as_it_left_it(tmp_path):
    data = unpack(tmp_path)
    clips = sorted(data.glob("media/*/*"))
    for clip in clips:
        os.utime(clip, (time.time() - 300 * DAY,) * 2)
    with pytest.MonkeyPatch.context() as patch:  # so that the events are old on any date
        patch.setattr(time, "time", lambda: EVENTS[-1]["at_utc"] + 300 * DAY)
        Journal(data, "box", JournalSettings()).close()
    video = write_video(tmp_path / "ball.mp4", itertools.islice(pictures(), 30, 150), fps=15)
    named = {"ACTION_SENSOR_LABELING__THRESHOLD": "0"}
    with Sensor(tmp_path, video, "--actions", "a red ball", env=named) as other:
        other.expect("labeled", action="a red ball")
        assert other.finish() == 0 and "will delete" in other.log
    assert json_output("analyze", video, "--data-dir", data, env=named)

    with Receiver() as receiver:
        hook = f"webhooks.alarm = {{url = '{receiver.url}', secret = '{receiver.secret}'}}"
        (config := tmp_path / "sensor.toml").write_text(SETTINGS + hook)
        with Sensor(tmp_path, "--config", config) as service:
            service.expect("status", state="offline")
            wait_for(lambda: service.health()["queues"]["webhook alarm"] == 0)
            assert [event["action"] for event in receiver.events] == ["a square sliding", "a ball rolling"]
            assert service.get("/api/phrases").json()["phrases"] == EXPECTED["answers"]["phrases"]["phrases"]
            assert service.get("/api/events.json?type=all").json()[: len(EVENTS)] == EVENTS
            assert all(clip.exists() for clip in clips)


def test_the_demo_keeps_away_from_the_services_outputs(tmp_path, monkeypatch):
    (config := tmp_path / "sensor.toml").write_text(f"models_dir = 'models'\n{SETTINGS}mqtt.url = 'mqtt://127.0.0.1:1'")
    monkeypatch.setenv("ACTION_SENSOR_CONFIG", str(config))
    monkeypatch.setenv("ACTION_SENSOR_MQTT__TOPIC", "site")
    monkeypatch.delenv("ACTION_SENSOR_MODELS_DIR", raising=False)
    settings = load_settings(environment=daemon_environment())
    assert settings.mqtt is None and settings.models_dir == tmp_path / "models"
