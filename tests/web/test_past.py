"""The feed, the timeline, the export and the live stream."""

import csv
import io
import json
import random
import time
from unittest import mock

import cv2
import numpy as np
import pytest

from sensor.daemon.publisher import Publisher
from tests.web.stage import Stage, new_id

NOON = 1_780_000_000.0


def all_pages(stage, **chosen):
    page = stage.get("episodes", limit=3, **chosen)
    episodes = page["episodes"]
    while page["next"]:
        page = stage.get("episodes", limit=3, before=page["next"], **chosen)
        episodes += page["episodes"]
    return episodes


def next_event(lines):
    return next(json.loads(next(lines).removeprefix("data: ")) for line in lines if line.startswith("id: "))


def test_pages_hold_each_chosen_episode_once_and_newest_first(stage):
    dice, episodes, events = random.Random(1), {"door": new_id(), "yard": new_id()}, []
    for index in range(80):
        camera = dice.choice(["door", "yard"])
        episodes[camera] = new_id() if dice.random() < 0.4 else episodes[camera]
        at_utc = NOON + index // 4 * 10.001  # several at one moment
        events.append(stage.proposal(dice.choice(["walking", "running", None]), camera, episodes[camera], at_utc))
    for chosen in ({}, {"camera": "yard"}, {"action": "running"}, {"camera": "door", "action": "walking"}):
        for since, until in ((0, 2 * NOON), (NOON + 50, NOON + 120)):
            during = [e for e in events if e["at_utc"] - 1 >= since and e["at_utc"] - 6 < until]
            matching = [e for e in during if chosen.items() <= e.items()]
            found = all_pages(stage, since=since, until=until, **chosen)
            assert [each["episode"] for each in found] == list(dict.fromkeys(e["episode"] for e in matching[::-1]))
            assert found and {each["cover"]["id"] for each in found} <= {e["id"] for e in matching}


def test_an_episode_shows_from_its_start_and_goes_when_it_is_cancelled(stage):
    ids = {"id": new_id(), "episode": new_id(), "start": 8.0, "end": None}
    stage.publish("started", at_utc=NOON, **ids)
    (episode,) = all_pages(stage)
    assert (episode["start_utc"], episode["end_utc"], episode["cover"]["action"]) == (NOON - 2, None, None)
    stage.publish("updated", action="walking", labels=[{"name": "walking", "score": 0.5}], **ids)
    assert [len(all_pages(stage, **only)) for only in ({"action": "walking"}, {"action": "running"})] == [1, 0]
    assert all_pages(stage, camera="yard") == all_pages(stage, until=NOON - 5) == []
    door, yard = stage.get("state")["cameras"]
    assert (door["activity"]["action"], yard["activity"]) == ("walking", None)
    stage.publish("cancelled", **ids | {"end": 9.0})
    assert all_pages(stage) == []
    assert stage.web.get(f"/api/episodes/{ids['episode']}").status_code == 404


def test_a_long_episode_is_read_in_part_and_around_what_was_asked(stage):
    episode = new_id()
    events = [stage.proposal("walking", episode=episode, at_utc=NOON + 5 * n, start=5.0 * n) for n in range(500)]
    stage.publish("idle", at=2501.0, at_utc=NOON + 2495, episode=episode, start=0.0, end=2500.0)
    detail = stage.get(f"episodes/{episode}", around=events[200]["seq"])
    assert (detail["start_utc"], detail["end_utc"]) == (NOON - 6, NOON + 2494)
    assert detail["actions"] == [{"name": "walking", "count": 500}]
    ids = [proposal["id"] for proposal in detail["proposals"]]
    assert events[200]["id"] in ids and len(ids) < 300


def test_what_a_restart_finishes_keeps_its_own_time(stage):
    stage.publish("started", at_utc=NOON, id=new_id(), episode=new_id(), start=8.0, end=None)
    Publisher("box", stage.journal, mock.Mock()).end_everything()
    (episode,) = all_pages(stage)
    for span in (episode, episode["cover"]):
        assert (span["start_utc"], span["end_utc"]) == (NOON - 2, NOON)
    assert stage.web.get("/api/events.csv?type=all").text.count('"2026-05-28T20:26:38.000+00:00"') == 4


def test_the_timeline_counts_by_camera_and_bin(stage):
    for action, camera, seconds in [
        ("walking", "door", 5),
        (None, "door", 9),
        ("running", "gone", 35),
        (None, "door", 40),
    ]:
        stage.proposal(action, camera, at_utc=NOON + seconds)
    quiet = {"alerts": [0, 0, 0, 0], "gaps": []}
    assert stage.get("timeline", since=NOON, until=NOON + 40, bins=4) == {
        "since": NOON,
        "width": 10,
        "cameras": [
            {"name": "door", "proposals": [2, 0, 0, 1], "named": [1, 0, 0, 0], **quiet},
            {"name": "yard", "proposals": [0, 0, 0, 0], "named": [0, 0, 0, 0], **quiet},
            {"name": "gone", "proposals": [0, 0, 1, 1], "named": [0, 0, 1, 1], **quiet},
        ],
    }
    assert sum(stage.get("timeline")["cameras"][0]["proposals"]) == 3
    assert stage.get("names") == {
        "cameras": ["door", "gone", "yard"],
        "actions": ["running", "walking"],
        "kinds": [],
        "zones": [],
    }


def test_exports_are_whole_and_hold_no_formula(stage):
    events = [stage.proposal("walking", at_utc=NOON + n) for n in range(450)]
    assert stage.get("events.json") == events
    assert [event["seq"] for event in stage.get("events.json", type="all")] == list(range(1, 1801))
    assert stage.get("events.json", camera="yard") == []
    stage.proposal('=1+1, "läuft"', "yard", at_utc=NOON, zones=["@porch"])
    text = stage.web.get("/api/events.csv", params={"camera": "yard"}).content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["action"], row["zones"], row["action_score"]) == ('\'=1+1, "läuft"', "'@porch", "0.8")
    assert (row["start_utc"], row["end_utc"]) == ("2026-05-28T20:26:34.000+00:00", "2026-05-28T20:26:39.000+00:00")
    assert stage.web.get("/api/events.csv?type=all").text.count("\n") == 1805


def test_the_stream_resumes_and_goes_on_while_nothing_can_be_stored(stage):
    old = stage.proposal("walking")
    with stage.web.stream("GET", "/api/live", headers={"Last-Event-ID": "2"}) as response:
        lines = response.iter_lines()
        assert [next_event(lines), next_event(lines)["type"]] == [old, "idle"]
        stage.fill_disk()
        new = stage.proposal("running")
        assert [next_event(lines) for _ in range(3)][-1] == new and new["stored"] is False
    for _ in ("unstored", "stored"):
        assert [episode["cover"]["id"] for episode in all_pages(stage)] == [new["id"], old["id"]]
        assert len(stage.get("events.json")) == max(stage.get("timeline", bins=1, since=0)["cameras"][0]["named"]) == 2
        stage.fill_disk(False)
        stage.journal.maintain()
    assert stage.get("state")["stored"]


def test_the_feed_works_beside_a_damaged_journal(tmp_path):
    stage = Stage(tmp_path)
    (stage.data_dir / "journal.sqlite3").write_bytes(b"not a database" * 100)
    with stage:
        event = stage.proposal("walking", at_utc=time.time())
        assert [episode["episode"] for episode in all_pages(stage)] == [event["episode"]]
        assert "damaged" in stage.get("state")["problems"][0]


def test_pictures_snapshots_and_clips(stage):
    picture = cv2.imdecode(np.frombuffer(stage.web.get("/api/cameras/door/picture?small=true").content, np.uint8), 1)
    assert picture.shape == (270, 480, 3) and picture[0, 0].tolist() == pytest.approx([30, 30, 200], abs=4)
    event = stage.proposal("walking")
    detail = stage.get(f"episodes/{event['episode']}")
    assert (detail["cover"]["snapshot"], detail["clips"]) == (None, [])
    stage.store_snapshot(event)
    stage.media.clip(event["episode"], 1.001).write_bytes(b"0123456789")
    detail = stage.get(f"episodes/{event['episode']}")
    assert stage.web.get(detail["cover"]["snapshot"]).content.startswith(b"\xff\xd8")
    (clip,) = detail["clips"]
    assert clip["start"] == 1.001 and stage.web.get(clip["url"]).content == b"0123456789"
    assert stage.web.get(clip["url"], headers={"Range": "bytes=4-6"}).content == b"456"
    stage.media.clip(event["episode"], 1.001).unlink()
    assert stage.web.get(clip["url"]).status_code == 404


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("episodes?since=yesterday", 400, "since"),
        ("timeline?until=nan", 400, "until"),
        ("episodes?limit=100000", 400, "limit"),
        ("episodes?before=5", 400, "before"),
        ("episodes/journal.sqlite3", 400, "episode"),
        ("events.xlsx", 400, "csv"),
        ("search?q=+", 400, "not a phrase"),
        ("cameras/attic/picture", 404, "no picture"),
        ("phrases?camera=attic", 404, "no camera"),
    ],
)
def test_a_mistake_is_named(stage, path, status, cause):
    response = stage.web.get(f"/api/{path}")
    assert response.status_code == status and cause in response.json()["error"]
