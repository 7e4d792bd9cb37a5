"""An export has what the list with the same filters has, and each row says enough to be read by itself."""

import csv
import itertools

from sensor.web import export
from tests.web.stage import new_id
from tests.web.test_past import NOON


def withheld(stage, phrase, at_utc):
    proposal = {"id": new_id(), "episode": new_id(), "start": 4.0}
    stage.publish("started", "door", 4.0, at_utc, **proposal, end=None)
    twice = [{"name": phrase, "score": 0.8, "actor": actor, "box": None} for actor in (new_id(), new_id())]
    stage.publish("labeled", "door", 4.0, at_utc, **proposal, end=4.001, action=None, actions=[], withheld=twice)


def rows(stage, name, **filters):
    return list(
        csv.DictReader(stage.web.get(f"/api/{name}.csv", params=filters).content.decode("utf-8-sig").splitlines())
    )


def in_new_york(stage):
    stage.settings = stage.settings.model_copy(update={"timezone": "America/New_York"})


def test_an_alerts_row_has_its_end_its_review_and_local_times(stage):
    in_new_york(stage)
    stage.clear(over := stage.alert(NOON, text="=1+1", actors=["a" * 16, "b" * 16]), 20, "camera_lost")
    stage.web.patch(f"/api/alerts/{over['alert']}", json={"verdict": "wrong", "pinned": True})
    stage.alert(NOON + 60)
    standing, cleared = rows(stage, "alerts")
    assert (
        cleared.items()
        >= {
            "text": "'=1+1",
            "actor": f"{'a' * 16}, {'b' * 16}",
            "start_local": "2026-05-28 16:26:35",
            "fired_local": "2026-05-28 16:26:40",
            "end_local": "2026-05-28 16:27:00",
            "fired_utc": "2026-05-28T20:26:40.000+00:00",
            "end_utc": "2026-05-28T20:27:00.000+00:00",
            "reason": "camera_lost",
            "seen": "True",
            "verdict": "wrong",
            "pinned": "True",
        }.items()
    )
    assert [standing[key] for key in ("standing", "end_local", "reason", "seen")] == ["True", "", "", "False"]


def test_an_alert_from_a_recording_with_no_time_of_day_is_given_none(stage):
    stage.publish("alert", alert=new_id(), rule="r", start=3.0, start_utc=None, end_utc=None, analyzed=True)
    (row,) = rows(stage, "alerts")
    assert {value for key, value in row.items() if key.endswith(("_utc", "_local"))} == {""} and row["start"] == "3.0"


def test_the_list_the_export_and_the_timeline_agree_on_every_review(stage, monkeypatch):
    monkeypatch.setattr(export, "PAGE_EVENTS", 2)
    for number, (seen, pinned) in enumerate([(False, False)] * 4 + [(True, False)] * 2 + [(True, True), (False, True)]):
        stage.clear(alert := stage.alert(NOON + number // 2), 1)
        stage.web.patch(f"/api/alerts/{alert['alert']}", json={"seen": seen, "pinned": pinned})
    for seen, pinned in itertools.product([None, False, True], repeat=2):
        filters = {key: value for key, value in {"seen": seen, "pinned": pinned}.items() if value is not None}
        listed = stage.get("alerts", **filters)["alerts"]
        assert listed and stage.get("alerts.json", **filters) == listed
        assert [row["alert"] for row in rows(stage, "alerts", **filters)] == [each["alert"] for each in listed]
        assert stage.get("timeline", **filters, since=0, until=2 * NOON, bins=1)["cameras"][0]["alerts"] == [
            len(listed)
        ]


def test_the_timeline_of_pinned_alerts_reaches_back_to_the_first(stage):
    stage.clear(alert := stage.alert(NOON), 1)
    stage.web.patch(f"/api/alerts/{alert['alert']}", json={"pinned": True})
    assert sum(stage.get("timeline", pinned=True)["cameras"][0]["alerts"]) >= 1


def test_an_events_row_has_what_was_withheld_and_every_type_can_be_chosen(stage):
    in_new_york(stage)
    withheld(stage, "falling", NOON)
    stage.proposal("walking")
    stage.publish("state", start=1.0, name="gate", value="open")
    (row,) = rows(stage, "events", withheld=True)
    assert (row["withheld"], row["start_local"]) == ("falling", "2026-05-28 16:26:40")
    assert [(row["name"], row["value"]) for row in rows(stage, "events", type="state")] == [("gate", "open")]
    assert rows(stage, "events", type="object") == []
