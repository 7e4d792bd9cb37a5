"""Seen, right, wrong and pinned, and what retention leaves."""

import msgpack
import pytest

from sensor.config.service import JournalSettings, MediaSettings
from sensor.outputs.replay import answer
from sensor.storage import schema
from sensor.storage.event_ages import EventAges
from sensor.storage.sweeper import Sweeper
from sensor.web import reviews
from tests.web.stage import new_id
from tests.web.test_alerts import listed, write
from tests.web.test_editing import restart
from tests.web.test_past import NOON
from tests.web.test_periods import sitting


def review(stage, alert, status=200, **change):
    response = stage.web.patch(f"/api/alerts/{alert['alert']}", json=change)
    assert response.status_code == status, response.text
    return response.json()


def expire(stage, **limits):
    stage.journal.limits = JournalSettings(**limits)
    for _ in range(6):
        stage.journal.maintain()
    return [event["seq"] for event in stage.get("events.json", type="all")]


def test_a_review_changes_only_what_it_names_and_outlasts_a_restart(stage):
    first, second, other = stage.alert(1000), stage.alert(2000), stage.alert(3000, camera="yard")
    review(stage, first, pinned=True)
    assert review(stage, first, verdict="wrong").items() >= {"seen": True, "verdict": "wrong", "pinned": True}.items()
    later = stage.alert(4000)
    seen = stage.web.post("/api/alerts/seen", params={"camera": "door"}, json={"up_to": other["seq"]}).json()
    assert seen == {"alerts": [second["alert"]]}
    restart(stage)
    assert listed(stage, seen=False) == [later["alert"], other["alert"]]
    assert listed(stage, pinned=True) == [first["alert"]]
    assert stage.get("review", camera="door") == {"rules": 0, "alerts": 3, "unseen": 1, "pinned": 1, "withheld": 0}
    assert stage.web.post("/api/alerts/unseen", json=seen).json() == seen
    assert review(stage, first, verdict=None)["seen"] and len(listed(stage, seen=False)) == 3
    for change in ({"verdict": "maybe"}, {"pined": True}, {"seen": None}):
        review(stage, first, 400, **change)
    review(stage, {"alert": new_id()}, 404, seen=True)
    stage.fill_disk()
    assert "free some disk space" in review(stage, second, 503, seen=True)["error"]


def test_a_verdict_on_an_action_is_a_mark_wherever_either_is_changed(stage, monkeypatch):
    alert = stage.alert(1000, action="falling")
    for verdict in ("wrong", "right"):
        answer, (mark,) = review(stage, alert, verdict=verdict), stage.get("marks")["marks"]
        assert (answer["mark"], answer["verdict"]) == (mark["mark"], verdict)
        assert (mark["id"], mark["phrase"], mark["right"]) == (alert["alert"], "falling", verdict == "right")
    assert review(stage, alert, pinned=True)["verdict"] == "right"
    assert review(stage, alert, verdict=None)["verdict"] is None and stage.get("marks")["marks"] == []
    stage.web.delete(f"/api/marks/{review(stage, alert, verdict='wrong')['mark']}")
    assert stage.get(f"alerts/{alert['alert']}")["verdict"] is None
    monkeypatch.setattr("sensor.storage.marks.MAX_MARKS", 0)
    answer = review(stage, alert, verdict="wrong")
    assert (answer["verdict"], answer["mark"]) == ("wrong", None) and "limit" in answer["untaught"]


@pytest.mark.parametrize("limits", [{"max_days": 1e-9}, {"max_mb": 1}])
def test_the_journal_keeps_what_is_pinned_and_replay_counts_the_rest(stage, limits, monkeypatch):
    monkeypatch.setattr(EventAges, "age", lambda *_: 1.0)
    events = sitting(stage, 30)
    actor = stage.walk(NOON + 52, 10, [0.1, 0.9])
    alert = stage.alert(NOON + 57, held=4, actors=[actor["actor"]])
    cleared, other = stage.clear(alert, 1), stage.alert(NOON + 57, camera="yard")
    review(stage, alert, pinned=True)
    for _ in range(1500):
        stage.publish("status", state="offline", reason="x" * 900)
    restart(stage)
    left = expire(stage, **limits)
    kept = {events[10]["seq"], events[11]["seq"], actor["seq"], alert["seq"], cleared["seq"]}
    assert kept <= set(left) and not {events[9]["seq"], events[12]["seq"], other["seq"]} & set(left)
    assert (left[-1] == stage.journal.seq) == ("max_mb" in limits)
    assert stage.get(f"alerts/{alert['alert']}")["reason"] == "ended"
    position, replayed, expired = 0, [], 0
    while position < stage.journal.seq:
        reply = answer(msgpack.packb({"after": position}), stage.journal)
        replayed, expired = replayed + [event.seq for event in reply["events"]], expired + reply["expired"]
        position += reply["expired"] + len(reply["events"])
    assert (replayed, expired) == (left, stage.journal.seq - len(left))
    review(stage, alert, pinned=False)
    assert expire(stage, max_days=1e-9) == []


@pytest.mark.parametrize("limits", [{"max_days": 1}, {"max_mb": 0.01}])
def test_the_sweeper_keeps_what_is_pinned_even_beside_a_damaged_journal(stage, limits):
    media, episode, actor = stage.media, new_id(), new_id()
    alert = stage.alert(5000, at=600, held=590, clip=episode, actors=[actor])  # and it stands
    parts = {start: write(stage, media.clip(episode, start), 3) for start in (0, 290, 600, 2000, 2200)}
    own = [write(stage, path, 3) for path in (media.snapshot(alert["alert"], alert["alert"]), media.path_of(actor))]
    review(stage, alert, pinned=True)
    stage.stop()
    for _ in ("intact", "damaged"):
        Sweeper(stage.data_dir).sweep(MediaSettings().model_copy(update=limits))
        assert [start for start, path in parts.items() if path.exists()] == [290, 600, 2000]
        assert all(path.exists() for path in own)
        (stage.data_dir / schema.FILE_NAME).write_bytes(b"damaged" * 100)


def test_pins_are_limited_in_number_and_size(stage, monkeypatch):
    monkeypatch.setattr(reviews, "MAX_PINS", 2)
    stage.settings = stage.settings.model_copy(update={"media": MediaSettings(max_mb=1)})
    small, other, third, large = (stage.alert(1000, clip=new_id()) for _ in range(4))
    for start in (10, 20, 30):
        write(stage, stage.media.clip(large["clip"], start))
    assert "0.5 MB, half of media.max_mb" in review(stage, large, 400, pinned=True)["error"]
    for alert in (small, other, other):
        review(stage, alert, pinned=True)
    assert "at most 2 alerts" in review(stage, third, 400, pinned=True)["error"]
