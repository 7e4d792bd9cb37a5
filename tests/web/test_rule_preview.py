"""What a rule would have fired on."""

import time

import pytest

from sensor.rules import replay
from sensor.scene.objects import comparison_id
from sensor.web import previewer
from sensor.web.helper_process import HelperProcess
from tests.web.stage import new_id
from tests.web.test_rules import LINE

RIGHT_HALF = [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]


def preview(stage, **rule):
    response = stage.web.post("/api/rules/preview", json=rule)
    assert response.is_success, response.text
    return response.json()


def fired_on(stage, **rule):
    return [[actor["actor"] for actor in alert["actors"]] for alert in preview(stage, **rule)["alerts"]]


def test_it_fires_on_past_actors_with_zones_and_lines_that_were_drawn_later(stage):
    began = time.time() - 3600
    rightwards = stage.walk(began, 8, [0.1, 0.9])["actor"]
    lingerer = stage.walk(began + 100, 45, [0.8, 0.82], doing="digging")["actor"]
    cat = stage.walk(began + 110, 40, [0.7, 0.1], "animal")["actor"]
    stage.walk(began + 300, 40, [0.2, 0.2], camera="yard")
    stage.web.put("/api/cameras/door/zones", json={"zones": {"right": RIGHT_HALF}, "lines": {"gate": LINE}})
    assert fired_on(stage, kinds=["person"], zones=["right"]) == [[lingerer], [rightwards]]
    assert fired_on(stage, zones=["right"], for_seconds=30) == [[lingerer]]
    assert fired_on(stage, crosses="gate", direction="right") == [[rightwards]]
    assert fired_on(stage, crosses="gate", direction="left") == [[cat]]
    assert fired_on(stage, at_least=2) == [[lingerer, cat]]
    assert fired_on(stage, at_least=2, kinds=["person"]) == []
    assert fired_on(stage, days=[time.strftime("%a", time.localtime(began + 3 * 86400))]) == []
    found = preview(stage, actions=["Digging", "waving"], for_seconds=30)
    (alert,) = found["alerts"]
    assert (alert["fired_utc"], alert["end_utc"]) == pytest.approx((began + 131, began + 145), abs=0.6)
    assert found["never_named"] == ["waving"] and found["since"] == pytest.approx(began, abs=0.01)


def test_not_actions_hold_only_for_those_who_were_seen_without(stage):
    bare = stage.walk(time.time() - 600, 8, [0.1, 0.9], lacking=["wearing a hat"])["actor"]
    stage.walk(time.time() - 500, 8, [0.1, 0.9], doing="wearing a hat")
    stage.walk(time.time() - 400, 8, [0.1, 0.9])
    assert fired_on(stage, not_actions=["Wearing a hat"]) == [[bare]]
    found = preview(stage, not_actions=["wearing a hat", "wearing a vest"])
    assert (found["count"], found["never_ruled_out"]) == (0, ["wearing a vest"])


def test_a_bag_is_unattended_only_once_its_owner_has_gone(stage):
    began = time.time() - 600
    stage.walk(began, 20, [0.5, 0.5])
    stage.walk(began + 1, 60, [0.52, 0.52], "bag")
    (alert,) = preview(stage, unattended=True)["alerts"]
    assert alert["fired_utc"] == pytest.approx(began + 21, abs=1.1)


def test_someone_who_is_still_there_counts(stage):
    actor = stage.appear(start_utc=time.time() - 40, at_utc=time.time() - 39)
    assert fired_on(stage, for_seconds=30) == [[actor["actor"]]] and fired_on(stage, for_seconds=300) == []


def test_a_name_of_the_whole_view_counts(stage):
    actions = [{"name": "smoke", "score": 0.9, "actor": None, "box": None}]
    shared = {"id": new_id(), "episode": new_id(), "start_utc": time.time() - 100}
    shared |= {"action": "smoke", "actions": actions}
    for kind, at in (("updated", 2), ("closed", 20), ("labeled", 21)):
        stage.publish(kind, at=at, at_utc=shared["start_utc"] + at + 0.1, **shared)
    assert [preview(stage, actions=["smoke"], for_seconds=seconds)["count"] for seconds in (10, 30)] == [1, 0]


def test_outages_count_but_not_the_sensors_own_stops(stage):
    began = time.time() - 9000
    for start, seconds, reason in [(0, 5, "refused"), (100, 600, "refused"), (1000, 600, "the sensor stopped")]:
        stage.publish("status", at_utc=began + start, state="offline", reason=reason)
        stage.publish("status", at_utc=began + start + seconds)
    stage.publish("status", at_utc=began + 5000, state="offline", reason="refused")
    lasting, over = preview(stage, offline=True, for_seconds=60)["alerts"]
    assert (over["fired_utc"], over["end_utc"]) == pytest.approx((began + 160, began + 700), abs=0.6)
    assert lasting["end_utc"] is None and preview(stage, offline=True)["count"] == 3


def test_absence_counts_only_the_time_that_was_watched(stage):
    began = time.time() - 9000
    stage.publish("status", at_utc=began)
    stage.walk(began + 100, 20, [0.1, 0.9])
    stage.publish("status", at_utc=began + 500, state="offline", reason="refused")
    stage.publish("status", at_utc=began + 1000)
    stage.walk(began + 2000, 20, [0.1, 0.9])
    stage.walk(began + 2100, 1000, [0.5, 0.5])

    def fired(**rule):
        alerts = preview(stage, cameras=["door"], for_seconds=600, **rule)["alerts"]
        return [alert["fired_utc"] - began for alert in reversed(alerts)]

    first, second = fired(at_most=0)
    assert 1220 <= first <= 1220 + replay.QUIET_STEP_SECONDS and second == pytest.approx(3700, abs=2)
    assert fired(motionless=True)[1:] == pytest.approx([2620], abs=2)


def test_tampering_and_things_are_replayed(stage):
    began = time.time() - 9000
    stage.publish("status", at_utc=began)

    def tell(kind, at, **fields):
        stage.publish(kind, at=at, start=at - 5, start_utc=began + at - 5, at_utc=began + at, **fields)

    for at, value in ((100, "covered"), (130, "clear"), (1000, "blurred"), (2000, "clear")):
        tell("state", at, name="view", value=value)
    thing = new_id()
    for at, change in ((3000, "left"), (4000, "taken")):
        tell("object", at, object=thing, change=change, box=[0, 0, 1, 1], actors=[])
    for rule, times in (
        ({"tampered": True}, [1000, 100]),
        ({"tampered": True, "for_seconds": 60}, [1055]),
        ({"object": "left", "for_seconds": 600}, [3595]),
        ({"object": "taken"}, [4000]),
    ):
        assert [alert["fired_utc"] - began for alert in preview(stage, **rule)["alerts"]] == pytest.approx(times, abs=1)


def test_a_thing_is_shown_before_and_after_each_change(stage):
    began, taken, still_there = time.time() - 9000, new_id(), new_id()
    stage.publish("status", at_utc=began)
    for at, thing, change in ((100, taken, "left"), (200, taken, "taken"), (300, still_there, "left")):
        when = {"at": at, "start": at, "start_utc": began + at, "at_utc": began + at}
        stage.publish("object", **when, object=thing, change=change, box=[0, 0, 1, 1], actors=[])
        stage.store_snapshot({"actor": comparison_id(thing, change)})
    latest, earlier, (removal,) = *preview(stage, object="left")["alerts"], preview(stage, object="taken")["alerts"]
    addresses = {alert["before_and_after"] for alert in (latest, earlier, removal)}
    assert len(addresses) == 3 and all(stage.web.get(address).is_success for address in addresses)


@pytest.mark.parametrize("limit", [(replay, "MAX_SECONDS", 100), (previewer, "MAX_EVENTS", 8)])
def test_past_its_limits_it_covers_the_latest_and_says_since_when(stage, monkeypatch, limit):
    starts = [time.time() - 100 * number for number in range(20, 0, -1)]
    for start in starts:
        stage.walk(start, 10, [0.2, 0.8])
    monkeypatch.setattr(*limit)
    monkeypatch.setattr(HelperProcess, "call", lambda _, function, *args: function(*args))  # in this process
    found = preview(stage)
    assert 3 <= found["count"] <= 5 and found["count"] == sum(start + 10 >= found["since"] for start in starts)
