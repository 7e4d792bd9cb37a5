"""Rules about absence, states, tampering and things, on made-up events."""

import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from sensor.core.errors import InputError
from sensor.daemon.waits_file import WaitsFile
from sensor.rules.incidents import RuleTime
from sensor.rules.references import check_rules
from tests.rules.yard import Yard, settings_with, standing

TILL = 'zones = ["porch"]\nkinds = ["person"]\nat_most = 0\nfor_seconds = 60'
STILL = "motionless = true\nfor_seconds = 60"
OPEN = 'state = "door: OPEN"\nfor_seconds = 60'
MORNING = datetime(2026, 3, 16, 7, 50, tzinfo=ZoneInfo("Europe/Berlin")).timestamp()


def serve(yard, who="clerk", kind="person"):
    yard.enter(who, standing(0.2), kind)
    yard.change(who, zones=["porch"])


def fired(yard):
    return [alert.at for alert in yard.alerts]


def test_an_empty_zone_alerts_once_and_clears_when_someone_comes():
    yard = Yard(TILL)
    serve(yard)
    yard.wait(100)
    yard.put("clerk", None)
    yard.wait(4)
    yard.lose("clerk", end=100)
    serve(yard, "cat", "animal")
    yard.enter("customer", standing(0.8))
    yard.wait(200)
    (alert,) = yard.alerts
    assert (alert.start, alert.at) == pytest.approx((100, 160), abs=1)
    assert (alert.text, alert.zones, yard.reasons) == ("Nobody has been on the porch for 1 min", ["porch"], [])
    serve(yard, "relief")
    yard.wait(0.5)
    assert yard.reasons == ["ended"]


def test_a_short_visit_begins_the_wait_anew():
    yard = Yard(TILL)
    yard.wait(50)
    serve(yard)
    yard.wait(1)
    yard.lose("clerk")
    yard.wait(100)
    assert fired(yard) == pytest.approx([111], abs=1)


def test_someone_hidden_is_not_absent():
    yard = Yard(TILL)
    serve(yard)
    yard.put("clerk", None)
    yard.wait(110)
    yard.put("clerk", standing(0.2))
    yard.wait(110)
    assert yard.told == []


def test_too_few_are_counted():
    yard = Yard('kinds = ["person"]\nat_most = 1')
    yard.wait(1)
    serve(yard, "a")
    serve(yard, "b")
    yard.wait(10)
    yard.lose("b")
    yard.wait(10)
    assert [alert.text for alert in yard.alerts] == ["At most 1 person is in view"]


def test_nobody_is_absent_from_a_zone_of_another_camera():
    yard = Yard(TILL)
    assert [yard.stage.advance(RuleTime("street", "", at, at, None)) for at in (1, 100, 200)] == [[], [], []]


def test_someone_who_keeps_still_is_motionless_and_a_flicker_is_no_movement():
    yard = Yard(f'{STILL}\nkinds = ["person"]')
    serve(yard)
    serve(yard, "cat", "animal")
    yard.moving = {"clerk", "cat"}
    yard.wait(100)
    for _ in range(40):
        yard.moving = {"cat"}
        yard.wait(1.75)
        yard.moving = {"clerk", "cat"}
        yard.wait(0.25)
    assert fired(yard) == pytest.approx([160], abs=1) and yard.alerts[0].text == "Nobody has moved for 1 min"
    yard.wait(0.5)
    assert yard.reasons == ["ended"]


def test_the_night_does_not_count_towards_the_morning():
    yard = Yard(f'{STILL}\nhours = "08:00-08:05"', MORNING)
    yard.wait(1000)
    assert fired(yard) == pytest.approx([660], abs=1) and yard.reasons == ["off_hours"]


@pytest.mark.parametrize("rule", [TILL, STILL, OPEN])
@pytest.mark.parametrize("cause", ["offline", "covered", "turned"])
def test_a_camera_that_shows_nothing_neither_adds_to_a_wait_nor_ends_it(rule, cause):
    yard = Yard(rule, MORNING)
    yard.state("door", "open")
    yard.wait(50)
    assert yard.stage.cannot_tell("yard") == {}
    if cause == "offline":
        yard.break_off(300)
    else:
        yard.state("view", "unknown")
        yard.wait(14)
        yard.state("view", cause, ago=14)
        yard.wait(286)
    assert yard.told == [] and "the camera yard" in yard.stage.cannot_tell("yard")["r"]
    yard.state("view", "clear")
    yard.state("door", "open")
    yard.wait(30)
    assert fired(yard) == pytest.approx([360], abs=1) and yard.alerts[0].start_utc == pytest.approx(MORNING, abs=1)


@pytest.mark.parametrize("rule", [TILL, 'kinds = ["person"]'])
def test_a_cover_is_no_all_clear(rule):
    yard = Yard(rule)
    yard.enter("thief", standing(0.8))
    yard.wait(70)
    yard.state("view", "unknown")
    yard.lose("thief")
    yard.wait(12)
    yard.state("view", "covered", ago=12)
    yard.enter("hand", standing(0.8))
    yard.wait(100)
    assert (len(yard.alerts), yard.reasons) == (1, ["camera_lost"])


@pytest.mark.parametrize("rule", [TILL, STILL, OPEN])
@pytest.mark.parametrize(("verdict", "reason"), [("covered", "camera_lost"), ("clear", "ended")])
def test_what_shows_while_the_view_is_in_doubt_counts_only_if_it_proves_clear(rule, verdict, reason):
    yard = Yard(rule)
    yard.state("door", "open")
    yard.wait(70)
    yard.state("view", "unknown")
    serve(yard, "hand")
    yard.moving = {"hand"}
    yard.state("door", "closed")
    yard.wait(8)
    assert yard.reasons == [] and "usual view" in yard.stage.cannot_tell("yard")["r"]
    yard.state("view", verdict)
    yard.wait(1)
    assert yard.reasons == [reason]


def test_a_wait_outlasts_a_restart_after_which_its_state_is_unknown_at_first():
    yard = Yard(OPEN, MORNING)
    yard.state("door", "open")
    yard.wait(50)
    yard = yard.restarted(OPEN, 5)
    for value in ("unknown", "open"):
        yard.state("door", value)
        yard.wait(20)
    assert fired(yard) == pytest.approx([30], abs=1)


def test_people_still_alert_at_a_turned_camera():
    yard = Yard('kinds = ["person"]')
    yard.state("view", "turned")
    yard.enter("thief", standing(0.8))
    yard.wait(1)
    assert len(yard.alerts) == 1 and yard.stage.cannot_tell("yard") == {}


@pytest.mark.parametrize(
    ("rule", "pause", "after"), [(STILL, 20, 10), (STILL, 5000, 60), (STILL.replace("60", "55"), 20, 55)]
)
def test_a_wait_outlasts_a_restart_unless_it_is_stale_or_of_another_rule(rule, pause, after):
    yard = Yard(STILL, MORNING)
    yard.wait(50)
    yard = yard.restarted(rule, pause)
    yard.wait(70)
    assert fired(yard) == pytest.approx([after], abs=1)


def test_after_a_restart_people_are_found_before_an_absence_alerts_again():
    yard = Yard(TILL, MORNING)
    yard.wait(100)
    yard = yard.restarted(TILL, 5)
    yard.wait(2)
    serve(yard)
    yard.wait(10)
    assert yard.told == [] and yard.stage.waits() == {}


def test_the_file_of_waits_is_seldom_written_and_never_has_more_than_is_true(tmp_path):
    yard, file, versions = Yard("motionless = true\nfor_seconds = 14400", MORNING), WaitsFile(tmp_path), set()
    for _ in range(600):
        yard.wait(1)
        file.keep(yard.stage.waits())
        versions.add(str(file.stored))
    assert len(versions) < 50 and 540 <= WaitsFile(tmp_path).stored["yard"]["r"].seconds <= 600
    serve(yard)
    yard.moving = {"clerk"}
    yard.wait(1)
    file.keep(yard.stage.waits())
    assert WaitsFile(tmp_path).stored == {}
    (tmp_path / "waits.json").write_text("{")
    assert WaitsFile(tmp_path).stored == {}


def test_an_unknown_state_neither_raises_nor_clears():
    yard = Yard(OPEN)
    yard.state("door", "open")
    yard.wait(30)
    yard.state("door", "unknown")
    yard.wait(60)
    assert yard.told == [] and yard.stage.cannot_tell("yard") == {"r": "the state door is unknown at the camera yard"}
    for value in ("open", "unknown", "open", "closed"):
        yard.state("door", value)
        yard.wait(20)
    assert [(alert.start, alert.at, alert.text) for alert in yard.alerts] == [
        (0, 90, "The door has been open for 1 min")
    ]
    assert yard.reasons == ["ended"] and yard.told[-1].at == 150


def test_a_state_says_when_the_other_keys_count():
    yard = Yard('state = "door:open"\nkinds = ["person"]')
    yard.state("door", "closed")
    serve(yard)
    yard.wait(10)
    yard.state("door", "open")
    yard.wait(10)
    assert [(alert.start, alert.text) for alert in yard.alerts] == [
        (10, "A person is on the porch, while the door is open")
    ]


def test_tampering_is_one_incident_until_the_view_is_clear():
    yard = Yard("tampered = true")
    for value in ("unknown", "clear", "unknown", "covered", "unknown", "turned", "clear"):
        yard.wait(10)
        yard.state("view", value, ago=5)
    assert [(alert.start, alert.text) for alert in yard.alerts] == [(35, "The camera yard is covered")]
    assert yard.reasons == ["ended"]


@pytest.mark.parametrize(("change", "reason"), [("taken", "ended"), ("lost", "actor_lost")])
def test_a_thing_is_left_until_it_is_taken(change, reason):
    yard = Yard('object = "left"\nzones = ["porch"]\nfor_seconds = 60')
    yard.wait(10)
    yard.thing("left")
    yard.thing("left", "elsewhere", [])
    yard.wait(100)
    yard.thing(change)
    (alert,) = yard.alerts
    assert (alert.at, alert.actors, alert.text) == (68, ["courier"], "Something has been left on the porch for 1 min")
    assert yard.reasons == [reason]


def test_each_thing_that_is_taken_alerts():
    yard = Yard('object = "Taken"')
    for change, thing in (("left", "a"), ("taken", "a"), ("taken", "b"), ("lost", "c")):
        yard.wait(2)
        yard.thing(change, thing)
    yard.wait(20)
    assert [alert.text for alert in yard.alerts] == ["Something has been taken from the porch"] * 2
    assert yard.reasons == ["ended"] * 2


@pytest.mark.parametrize("seed", range(12))
def test_no_absence_alerts_sooner_than_it_was_seen_to_last(seed):
    chance, yard, watched = random.Random(seed), Yard(TILL, MORNING), 0
    for number in range(25):
        before, seconds, what = len(yard.alerts), chance.choice([1, 5, 20, 45]), chance.choice("eeevoc")
        if what == "o":
            yard.break_off(seconds)
        elif what == "c":
            yard.state("view", "covered")
        elif what == "v":
            serve(yard, str(number))
        yard.wait(0 if what == "o" else seconds)
        watched = 0 if what == "v" else watched + seconds * (what == "e")
        assert len(yard.alerts) == before or (what == "e" and watched >= 60)
        assert len(yard.alerts) - len(yard.reasons) == 1 or what != "e" or watched < 66 or seconds < 5
        if what == "v":
            yard.lose(str(number))
        elif what == "c":
            yard.state("view", "clear")


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ('state = "gate:open"', "no state 'gate'"),
        ('state = "door:opne"', "did you mean 'open'"),
        ('state = "door"', '"door:open"'),
        ("at_most = 0\nat_least = 2", "at_most does not go with at_least"),
        ('tampered = true\nzones = ["porch"]', "move zones to a rule of its own"),
        ('object = "taken"\nfor_seconds = 5', "take out for_seconds"),
        ('object = "stolen"', "'left' or 'taken'"),
    ],
)
def test_a_rule_that_cannot_come_true_is_refused(rule, cause):
    with pytest.raises(InputError, match=cause):
        check_rules(settings_with(rule))
