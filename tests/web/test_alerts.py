"""Alerts in the API, and their files in the sweeper."""

import csv
import os
import random
import sys
import time

import pytest

from sensor.config.service import MediaSettings
from sensor.storage import past_alerts
from sensor.storage.evidence import evidence
from sensor.storage.sweeper import Sweeper
from tests.web.stage import new_id


def listed(stage, **filters):
    found, before = [], {}
    while True:
        page = stage.get("alerts", limit=7, **filters, **before)
        found += [alert["alert"] for alert in page["alerts"]]
        if not page["next"]:
            return found
        before = {"before": page["next"]}


def write(stage, path, days=0.0):
    stage.media.make_room_for(path).write_bytes(bytes(200_000))
    os.utime(path, (time.time() - days * 86400,) * 2)
    return path


def test_filters_and_pages_find_exactly_what_overlaps_a_period(stage, monkeypatch):
    monkeypatch.setattr(past_alerts, "BATCH", 5)
    dice, known = random.Random(1), []
    for fired in range(1000, 1400, 10):
        facts = {"rule": dice.choice("ab"), "camera": dice.choice(["door", "yard"]), "action": dice.choice("xy")}
        held, after = dice.choice([0, 15]), dice.choice([None, 1, 1, 90])
        alert = stage.alert(fired, held=held, **facts)
        if after:
            stage.clear(alert, after, told_after=dice.choice([after, 5000]))  # as after a crash
        known.insert(0, (alert["alert"], fired - held, fired + (after or 1e9), facts | {"standing": not after}))
    for _ in range(25):
        since = dice.randrange(950, 1500)
        until, facts = since + dice.randrange(40), dice.choice(known)[3]
        wanted = dict(dice.sample(list(facts.items()), dice.randrange(3)))
        right = [
            id for id, start, end, own in known if start < until and end >= since and wanted.items() <= own.items()
        ]
        assert listed(stage, since=since, until=until, **wanted) == right
    assert listed(stage) == [each[0] for each in known]


def test_a_camera_that_never_had_a_stream_has_the_right_time_of_its_alert(stage):
    alert = stage.publish("alert", at=0.0, at_utc=5060, start=0.0, start_utc=5000.0)
    assert stage.get(f"alerts/{alert['alert']}")["fired_utc"] == 5060


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [("?rul=a", 400, "no parameter 'rul'"), ("?since=9&until=3", 400, "later than"), ("/zz", 404, "no such alert")],
)
def test_a_mistake_is_named(stage, path, status, cause):
    response = stage.web.get(f"/api/alerts{path}")
    assert response.status_code == status and cause in response.json()["error"]


def test_an_alert_has_its_picture_its_end_and_the_parts_that_overlap_it(stage):
    episode = new_id()
    alert = stage.alert(5000, at=130, held=30, clip=episode, text="=1+1", action="falling")
    for start in (0, 60, 120, 180, 240):
        write(stage, stage.media.clip(episode, start))
    picture = write(stage, stage.media.snapshot(alert["alert"], alert["alert"]))
    assert [part["start"] for part in stage.get(f"alerts/{alert['alert']}")["clips"]] == [60, 120, 180, 240]
    stage.fill_disk()
    stage.clear(alert, 10, "camera_lost")
    found = stage.get(f"alerts/{alert['alert']}")
    assert [found[key] for key in ("start_utc", "fired_utc", "end_utc", "reason")] == [4970, 5000, 5010, "camera_lost"]
    assert [part["start"] for part in found["clips"]] == [60, 120] and stage.web.get(
        found["clips"][0]["url"]
    ).is_success
    assert stage.web.get(found["picture"]).content == picture.read_bytes()
    (row,) = csv.DictReader(stage.web.get("/api/events.csv?type=alert&action=falling").text.splitlines())
    assert (row["alert"], row["rule"], row["text"]) == (alert["alert"], "r", "'=1+1")
    assert [event["reason"] for event in stage.get("events.json", type="cleared")] == ["camera_lost"]


def test_the_files_of_alerts_go_last_but_still_by_age(stage):
    media, episode, ongoing = stage.media, new_id(), new_id()
    old, alert = stage.alert(1000), stage.alert(5000, at=80, clip=episode)
    stage.clear(alert, 10)
    stage.publish("started", episode=ongoing)
    expired = write(stage, media.snapshot(old["alert"], old["alert"]), 15)
    before, during, after = (write(stage, media.clip(episode, 60 * part), 9 - part) for part in range(3))
    picture = write(stage, media.snapshot(alert["alert"], alert["alert"]), 7.5)
    newer, growing = write(stage, media.clip(new_id(), 0), 1), write(stage, media.clip(ongoing, 0))
    sweeper, order = Sweeper(stage.data_dir, evidence=lambda: evidence(stage.data_dir, stage.journal)), []
    files = [expired, before, after, newer, during, picture, growing]
    for room in (100, 5, 4, 3, 2, 1):
        sweeper.sweep(MediaSettings().model_copy(update={"max_mb": 0.2 * room + 0.01}))
        order.append([path for path in files if path.exists()])
    assert order == [files[gone:] for gone in range(1, 7)]


def test_a_sweep_holds_nothing_for_the_alerts_whose_files_are_gone(stage, monkeypatch):
    monkeypatch.setattr(past_alerts, "BATCH", 10)
    blocks, count = [], 200
    for _ in range(count):
        stage.alert(1000, actors=[new_id() for _ in range(3)])

    def watched():
        blocks[:] = [sys.getallocatedblocks(), 0]
        for path in evidence(stage.data_dir, stage.journal):
            blocks[1] = sys.getallocatedblocks()
            yield path

    for _ in range(2):  # the first fills caches
        write(stage, stage.media.clip(new_id(), 0))
        Sweeper(stage.data_dir, evidence=watched).sweep(MediaSettings().model_copy(update={"max_mb": 0.1}))
    assert blocks[1] and blocks[1] - blocks[0] < 5 * count  # each alert names 7 files
