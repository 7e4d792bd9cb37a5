"""The daily summary at a stand-in for ntfy, and today's counts at a real broker."""

import json
import time
import tomllib

import pytest

from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.outputs import follower, mqtt_counts
from sensor.rules.schedule import unix_time
from tests.outputs.alerts import raise_alert
from tests.outputs.host import CAMERAS, Host
from tests.support.counts import store_hour
from tests.support.ntfy import Ntfy
from tests.support.programs import wait_for

ZONE, TODAY = "Asia/Kolkata", "action-sensor/box/door/today"
DOOR = f"timezone = '{ZONE}'\nconsole.url = 'https://box.example'" + CAMERAS.replace(
    "]]}", "]], lines.gate = [[0, 0], [1, 1]]}"
)


@pytest.fixture
def set_clock(monkeypatch):
    monkeypatch.setattr(follower, "FIRST_RETRY_SECONDS", 0.02)
    monkeypatch.setattr(follower, "LAST_RETRY_SECONDS", 0.1)
    return lambda when: monkeypatch.setattr(time, "time", lambda: unix_time(when, ZONE))


def phone(url, when):
    return f"[notify.phone]\nurl = '{url}'\ndaily_summary = {when}\n"


def titles_up_to_an_alert(host, ntfy):
    """Whatever was due has gone before an alert that is raised now."""
    sent = len(ntfy.messages)
    raise_alert(host, notify=["phone"])
    wait_for(lambda: any("Counts" not in message["title"] for message in ntfy.messages[sent:]), 20, "the alert")
    return [message["title"] for message in ntfy.messages if "Counts" in message["title"]]


def test_a_morning_summary_is_of_yesterday_and_goes_once_across_restarts_and_an_outage(tmp_path, set_clock):
    set_clock("2026-05-02T07:59")
    with Ntfy() as ntfy, Host(tmp_path, phone(ntfy.url, "'8:00'"), DOOR) as host:
        for hour in ("09", "10"):
            store_hour(host.folder, f"2026-05-01T{hour}:00", ZONE, visits=600, left=5)
        assert titles_up_to_an_alert(host, ntfy) == []
        ntfy.answer = lambda _: 503
        set_clock("2026-05-02T08:01")
        host.problem("notify phone", "503")
        host.stop()
        ntfy.answer = lambda _: 200
        for _ in range(2):
            host.start()
            assert titles_up_to_an_alert(host, ntfy) == ["Counts for Fri 1 May"]
            host.stop()
        set_clock("2026-05-06T11:00")
        host.start()
        assert titles_up_to_an_alert(host, ntfy) == ["Counts for Fri 1 May", "Counts for Tue 5 May"]
    first, second = (each["message"].splitlines() for each in ntfy.messages if "Counts" in each["title"])
    assert first == [
        "Counts for Fri 1 May.",
        "Camera door (watched for only 2 h 0 min):",
        "- whole picture, people: 1,200 visits of 1 min 0 s on average, at most 2 at once",
        "- zone porch, people: 1,200 visits of 1 min 0 s on average, at most 2 at once",
        "- line gate, people: 10 to the left, 8 to the right",
        "https://box.example/#counts?day=2026-05-01",
    ]
    assert second[1] == "Camera door was not watched."


def test_an_evening_summary_is_of_today_and_moving_its_time_sends_no_second_one(tmp_path, set_clock):
    set_clock("2026-05-02T19:00")
    with Ntfy() as ntfy, Host(tmp_path, phone(ntfy.url, "20:00:00"), DOOR) as host:
        assert titles_up_to_an_alert(host, ntfy) == []
        set_clock("2026-05-02T20:01")
        ntfy.expect(2)
        host.configure(phone(ntfy.url, "'21:00'"), DOOR)
        for when in ("2026-05-02T20:30", "2026-05-02T21:30"):
            set_clock(when)
            assert titles_up_to_an_alert(host, ntfy) == ["Counts for Sat 2 May, until 20:01"]


@pytest.mark.parametrize("when", ["true", "8", "'24:00'", "'8 pm'"])
def test_a_summary_needs_a_time_of_day(when):
    with pytest.raises(InputError, match='such as "08:00"'):
        Settings.checked(tomllib.loads(phone("ntfy://tk_a@127.0.0.1:9/topic", when)), "settings")


def test_todays_counts_are_sensors_that_begin_anew_at_midnight(tmp_path, broker, heard, set_clock, monkeypatch):
    monkeypatch.setattr(mqtt_counts, "READ_SECONDS", 0.05)
    set_clock("2026-05-01T23:30")
    with Host(tmp_path, f"[mqtt]\nurl = '{broker.url}'\n", DOOR) as host:
        heard.expect_state(left := f"{TODAY}/lines/gate/left/person", "None")
        for hour in ("09", "23"):
            store_hour(host.folder, f"2026-05-01T{hour}:00", ZONE, visits=3, left=5)
        expected = {left: "10", f"{TODAY}/zones/porch/visits/person": "6", f"{TODAY}/visits/vehicle": "0"}
        for topic, payload in expected.items():
            heard.expect_state(topic, payload)
        (entity,) = (json.loads(text) for text in heard.latest("homeassistant/#").values() if left in text)
        assert (entity["name"], entity["state_class"]) == ("People crossing gate to the left today", "total_increasing")
        store_hour(host.folder, "2026-05-02T00:00", ZONE, watched=5)
        set_clock("2026-05-02T00:00:06")
        heard.expect_state(left, "0")
        host.configure(f"[mqtt]\nurl = '{broker.url}'\n")
        wait_for(lambda: not any("gate" in topic for topic in heard.latest()), 30)
