"""What a rule may say, and when it is on."""

import re
import time
from datetime import datetime

import pytest

from sensor.config.loading import load_settings
from sensor.core.errors import InputError
from sensor.rules.references import check_rules
from sensor.rules.schedule import is_on
from sensor.storage.arming import Arming
from tests.rules.yard import CAMERA, settings_with


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ('cameras = ["yrd"]', "rule r: there is no camera 'yrd'; did you mean 'yard'?"),
        ('zones = ["lawn"]', "there is no zone 'lawn' on its cameras; choose among porch"),
        ('crosses = "door"', "there is no line 'door'"),
        ('notify = ["phone"]', "there is no destination 'phone'; add it under [notify.NAME]"),
        ('kinds = ["people"]', "did you mean 'person'?"),
        ('kinds = ["fox"]', "the detector knows no kind or class 'fox'"),
        ('direction = "left"', "direction needs a line"),
        ('offline = true\nkinds = ["person"]', "move kinds to a rule of its own"),
        ('hours = "10pm-6am"', "24-hour clock"),
        ('hours = "8:00-08:00"', "ends when it begins"),
        ('days = ["mon-fri"]', "'mon-fri' is no day"),
        ("for_second = 3", "did you mean 'for_seconds'?"),
    ],
)
def test_a_mistake_is_named(rule, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        check_rules(settings_with(rule))


def test_a_rule_as_people_type_it_is_the_clean_one():
    typed = 'hours = " 22.00 – 6:00"\ndays = "Saturday, SUN"\ncrosses = "gate "\ndirection = "Left"'
    clean = 'hours = "22:00-06:00"\ndays = ["sat", "sun"]\ncrosses = "gate"\ndirection = "left"'
    assert settings_with(typed).rules == settings_with(clean).rules


def test_a_rule_may_name_a_camera_that_the_command_line_leaves_out(tmp_path):
    (path := tmp_path / "sensor.toml").write_text(f'{CAMERA}cameras = ["yard", "door"]\nzones = ["porch"]')
    settings = load_settings(path, sources=["door=rtsp://127.0.0.1:1/"], environment={})
    check_rules(settings)
    assert list(settings.watched()) == ["door"]


def test_a_phrase_that_only_a_rule_names_is_watched_for_on_its_cameras():
    settings = settings_with('cameras = ["yard"]\nactions = ["Walking", "stealing apples"]')
    assert [phrase.name for phrase in settings.phrases("yard")[len(settings.phrases("door")) :]] == ["stealing apples"]


@pytest.mark.parametrize(
    ("utc", "on"),
    [
        ("2026-03-28T03:00", False),  # early on Saturday, which is Friday's night
        ("2026-03-28T20:59", False),
        ("2026-03-28T21:00", True),  # 22:00 in winter
        ("2026-03-29T03:59", True),  # 05:59, after the clocks have gone forward
        ("2026-03-29T04:00", False),
        ("2026-03-29T21:00", False),  # Sunday's night
        ("2026-10-24T20:00", True),  # 22:00 in summer
        ("2026-10-25T04:59", True),  # 05:59, after they have gone back
        ("2026-10-25T05:00", False),
    ],
)
def test_a_night_goes_by_the_clock_on_the_wall(utc, on, monkeypatch):
    rule = settings_with('hours = "22:00-06:00"\ndays = ["sat"]').rules["r"]
    moment = datetime.fromisoformat(f"{utc}Z").timestamp()
    assert is_on(rule, moment, "Europe/Berlin") == on
    with monkeypatch.context() as machine:
        machine.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        on_the_machines_clock = is_on(rule, moment, None)
    time.tzset()
    assert on_the_machines_clock == on


def test_disarming_outlasts_a_restart_and_a_snooze_ends(tmp_path, monkeypatch):
    Arming(tmp_path).disarm("for good")
    Arming(tmp_path).disarm("for a while", 60)
    arming, later = Arming(tmp_path), time.time() + 61
    assert [arming.is_armed(rule) for rule in ("for good", "for a while", "other")] == [False, False, True]
    monkeypatch.setattr(time, "time", lambda: later)
    assert [arming.is_armed(rule) for rule in ("for good", "for a while")] == [False, True]
