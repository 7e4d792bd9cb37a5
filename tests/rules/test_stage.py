"""The rules on made-up events."""

from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.core.events import as_map
from sensor.rules.incidents import RuleTime
from tests.rules.yard import Yard, lying, settings_with, standing
from tests.support.daemon import broken_promises

STAY = 'kinds = ["person"]\nfor_seconds = 30'


def test_a_stay_is_one_alert_on_time_and_one_all_clear():
    yard = Yard(STAY)
    yard.enter("a", standing(0.3))
    yard.enter("cat", standing(0.7), "animal", "cat")
    yard.wait(100)
    yard.lose("a")
    yard.wait(10)
    alert, cleared = yard.told
    assert (alert.start, alert.at, alert.actors, alert.box) == (0, 30, ["a"], standing(0.3))
    assert (cleared.alert, cleared.start, cleared.end, cleared.reason) == (alert.alert, 0, 100, "ended")


def test_someone_who_left_in_time_raises_nothing_while_the_tracker_waits_for_them():
    yard = Yard(STAY)
    yard.enter("a", standing(0.3))
    yard.wait(28)
    yard.put("a", None)
    yard.wait(4)
    yard.lose("a")
    yard.wait(20)
    assert yard.told == []


@pytest.mark.parametrize("hidden_at", [20, 40])
@pytest.mark.parametrize("gone_first", [False, True])
def test_a_new_id_for_the_same_person_neither_restarts_the_clock_nor_alerts_again(hidden_at, gone_first):
    yard = Yard(STAY)
    yard.enter("a", standing(0.3))
    yard.wait(hidden_at)
    yard.put("a", None)
    yard.wait(4 if gone_first else 1)
    if gone_first:
        yard.lose("a")
        yard.wait(2)
    yard.enter("b", standing(0.33))
    yard.wait(3)
    if not gone_first:
        yard.lose("a")
    yard.wait(60)
    assert ([alert.at for alert in yard.alerts], yard.reasons) == ([30], [])


def test_a_second_person_is_a_second_alert():
    yard = Yard("")
    yard.enter("a", standing(0.3))
    yard.wait(2)
    yard.enter("beside", standing(0.33))
    yard.wait(2)
    yard.put("a", None)
    yard.wait(1)
    yard.enter("far", standing(0.8))
    yard.enter("in front", standing(0.29))
    yard.wait(1)
    yard.put("a", standing(0.3))  # so that was not the same person
    yard.wait(1)
    assert [alert.actors for alert in yard.alerts] == [["a"], ["beside"], ["far"], ["in front"]]


def test_whoever_comes_in_where_another_walked_out_is_somebody_else():
    yard = Yard("")
    yard.enter("a", standing(0.8))
    yard.walk("a", 0.8, 0.85, 0.9, 0.95, 0.97)
    yard.lose("a")
    yard.wait(1)
    yard.enter("b", standing(0.97))
    yard.wait(1)
    assert [event.type for event in yard.told] == ["alert", "cleared", "alert"]


def test_a_short_step_out_of_a_zone_keeps_the_clock_and_a_long_one_restarts_it():
    def alerts(away):
        yard = Yard('zones = ["Porch"]\nfor_seconds = 10')
        yard.enter("a", standing(0.3))
        for zones, seconds in ((["porch"], 6), ([], away), (["porch"], 6)):
            yard.change("a", zones=zones)
            yard.wait(seconds)
        return [alert.text for alert in yard.alerts]

    assert (alerts(2), alerts(8)) == (["A person has been on the porch for 10 s"], [])


def test_all_keys_must_hold_for_the_same_actor():
    yard = Yard('zones = ["porch"]\nactions = ["running"]')
    yard.enter("a", standing(0.3))
    yard.enter("b", standing(0.7))
    yard.change("a", zones=["porch"])
    yard.change("b", actions=["running"])
    yard.wait(5)
    assert yard.told == []
    yard.change("a", actions=["waving", "running"])
    assert [(alert.actors, alert.action) for alert in yard.alerts] == [(["a"], "running")]


def test_two_flickers_of_an_action_do_not_add_up_to_a_duration():
    yard = Yard('actions = ["fighting"]\nfor_seconds = 8')
    yard.enter("a", standing(0.3))
    for actions, seconds in ((["fighting"], 1), ([], 7), (["fighting"], 1), ([], 20)):
        yard.change("a", actions=actions)
        yard.wait(seconds)
    assert yard.told == []


@pytest.mark.parametrize(("down_for", "alerts"), [(4, 0), (25, 1)])
def test_a_fall_lasts_until_they_are_up_again(down_for, alerts):
    yard = Yard('actions = ["falling down"]\nfor_seconds = 20')
    yard.enter("a", standing(0.3))
    yard.wait(3)
    yard.put("a", lying(0.3))
    yard.wait(1)
    yard.change("a", actions=["falling down"])
    yard.wait(1)
    yard.change("a", actions=[])
    yard.wait(down_for)
    assert yard.reasons == []
    yard.put("a", standing(0.3))
    yard.wait(30)
    assert (len(yard.alerts), yard.reasons) == (alerts, ["ended"] * alerts)


def test_a_name_that_comes_after_its_actor_has_gone_still_alerts_once():
    yard = Yard('kinds = ["person"]\nactions = ["falling down"]')
    yard.enter("a", standing(0.3))
    yard.wait(2)
    yard.lose("a")
    yard.wait(20)
    for kind in ("updated", "labeled"):
        yard.push(kind, actions=[{"name": "falling down", "score": 0.9, "actor": "a", "box": lying(0.3)}])
    yard.wait(20)
    assert ([alert.box for alert in yard.alerts], yard.reasons) == ([lying(0.3)], ["ended"])


def test_what_only_the_whole_view_shows_is_one_alert_across_proposals():
    yard = Yard('actions = ["smoke"]')
    for proposal in "pq":
        for kind in ("started", "updated", "closed", "labeled"):
            yard.push(kind, id=proposal, actions=[{"name": "smoke", "score": 0.9, "actor": None, "box": None}])
            yard.wait(30 if kind == "updated" else 1)
    yard.wait(15)
    assert ([alert.text for alert in yard.alerts], yard.reasons) == (["“smoke” is seen"], ["ended"])


def test_a_count_is_one_alert_and_ignores_a_doubled_box():
    yard = Yard('kinds = ["person"]\nat_least = 3')
    for actor, x in zip("abc", (0.1, 0.3, 0.5), strict=True):
        yard.enter(actor, standing(x))
    yard.wait(0.25)
    yard.lose("c")
    yard.wait(10)
    assert yard.told == []
    for actor, x in zip("def", (0.7, 0.8, 0.9), strict=True):
        yard.enter(actor, standing(x))
        yard.wait(2)
    assert [(alert.text, alert.actors) for alert in yard.alerts] == [("3 people are in view", ["a", "b", "d"])]


@pytest.mark.parametrize(("direction", "count"), [("", 3), ('direction = "right"', 2), ('direction = "left"', 1)])
def test_each_crossing_is_an_alert(direction, count):
    yard, across = Yard(f'crosses = "gate"\n{direction}'), np.linspace(0.4, 0.6, 6).tolist()
    yard.enter("a", standing(0.4))
    yard.walk("a", *across, *across[::-1], *across)
    assert len(yard.alerts) == count


def test_wobbling_on_a_line_and_passing_its_end_are_no_crossings():
    yard = Yard('crosses = "gate"')
    yard.enter("a", standing(0.4))
    yard.walk("a", 0.4, 0.45, *[0.495, 0.505] * 10, 0.45, 0.4)
    yard.walk("a", 0.4, 0.45, 0.55, 0.6, y=0.95)
    assert yard.told == []


def test_a_bag_is_left_when_its_owner_goes_and_a_passer_by_changes_nothing():
    yard = Yard("unattended = true\nfor_seconds = 5")
    yard.enter("owner", standing(0.3))
    yard.enter("bag", [0.34, 0.7, 0.38, 0.8], "bag", "suitcase")
    yard.enter("car", [0.7, 0.1, 0.9, 0.3], "vehicle", "car")
    yard.wait(60)
    yard.walk("owner", 0.2, 0.1)
    yard.wait(10)
    yard.walk("owner", 0.2, 0.3, 0.4, 0.5, 0.6)
    yard.wait(30)
    assert [(event.text, event.at) for event in yard.told] == [("A suitcase has been left alone for 5 s", 65.25)]


def test_a_rule_speaks_when_its_hours_begin_and_clears_when_they_end():
    yard = Yard('hours = "22:00-22:01"', utc=datetime.fromisoformat("2026-07-01T21:59:30+02:00").timestamp())
    yard.enter("a", standing(0.3))
    yard.wait(120)
    assert ([event.at for event in yard.told], yard.reasons) == ([30, 90], ["off_hours"])


def test_disarming_editing_and_losing_the_camera_are_no_all_clear():
    yard = Yard("")
    yard.enter("a", standing(0.3))
    for yard.armed in (True, False, True):
        yard.wait(1)
    yard.told += yard.stage.configure(settings_with('notify = ["phone"]'))  # it asks the same
    yard.wait(1)
    yard.told += yard.stage.configure(settings_with('kinds = ["person"]'))
    yard.wait(1)
    yard.told += yard.stage.interrupt("yard")
    assert (len(yard.alerts), yard.reasons) == (3, ["disarmed", "disarmed", "camera_lost"])


def test_a_camera_that_flaps_is_one_outage():
    yard = Yard("offline = true\nfor_seconds = 10")
    for second, offline in enumerate([True] * 5 + [False] * 20 + ([True] * 8 + [False]) * 5 + [False] * 10):
        yard.told += yard.stage.connection(RuleTime("yard", "", second, 0, 1000 + second), offline)
    alert, cleared = yard.told
    assert (alert.text, alert.start_utc, alert.at - alert.start) == (
        "The camera yard has been offline for 10 s",
        1025,
        10,
    )
    assert (cleared.reason, cleared.end_utc) == ("ended", 1068)


RULES = [
    "",
    STAY,
    "at_least = 2",
    'crosses = "gate"',
    "unattended = true",
    'actions = ["running"]',
    'zones = ["porch"]',
]
DEEDS = "enter", "lose", "put", "hide", "change", "wait", "break", "arm"
MOVES = st.tuples(st.sampled_from(DEEDS), st.integers(0, 9))


@given(st.sampled_from(RULES), st.lists(MOVES, min_size=20, max_size=80))
def test_exactly_one_cleared_follows_each_alert(rule, moves):
    yard, present = Yard(rule), []
    for index, (move, number) in enumerate(moves):
        actor = present[number % len(present)] if present else None
        if move == "enter" or actor is None:
            present.append(str(index))
            yard.enter(present[-1], standing(0.05 + number / 10), "bag" if number < 3 else "person")
        elif move == "lose":
            present.remove(actor)
            yard.lose(actor)
        elif move in ("put", "hide"):
            yard.put(actor, standing(0.05 + number / 10) if move == "put" else None)
        elif move == "change":
            yard.change(actor, actions=["running"] * (number % 2), zones=["porch"] * (number > 3))
        elif move == "break":
            yard.told += yard.stage.interrupt("yard")
            while present:
                yard.lose(present.pop())
        yard.armed ^= move == "arm"
        yard.wait(number if move == "wait" else 0.25)
    yard.told += yard.stage.interrupt("yard")
    assert broken_promises(list(map(as_map, yard.told))) == []
    assert all(event.start <= getattr(event, "end", event.at) <= event.at for event in yard.told)
