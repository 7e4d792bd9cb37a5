"""What `analyze FOLDER --data-dir` has stored, with no camera running."""

import csv
import time

import pytest

from sensor.storage.pins import pins
from tests.support.events import new_event
from tests.web.stage import Stage, new_id

MAY = 1557173400.0  # of 2019


def store(stage, source, began):
    """Two episodes and an alert, of which the first is the longest."""

    def event(kind, at, start, end, **fields):
        times = {"start_utc": began and began + start, "end_utc": began and end and began + end}
        fields |= {} if kind == "alert" else {"end": end}
        return new_event(kind, "cam", source, at, start=start, analyzed=True, **times, **fields), None

    told = []
    for start, end in ((10, 60), (83, 85)):
        own = {"id": new_id(), "episode": new_id(), "zones": []}
        name = {"action": "waving", "labels": [], "box": None, "score": 0.9}
        told += [event("started", start + 1, start, None, **own), event("labeled", end + 1, start, end, **own, **name)]
    alert = {"alert": new_id(), "rule": "r", "text": "Seen", "actors": [], "box": None, "zones": [], "action": None}
    told += [event("alert", 84, 83, None, **alert, notify=[])]
    told += [event("cleared", 86, 83, 85, **alert, notify=[], reason="camera_lost")]
    stage.journal.append_recording(source, told)


@pytest.fixture
def stage(tmp_path):
    (tmp_path / "sensor.toml").touch()
    with Stage(tmp_path) as stage:
        store(stage, "monday/cam.mp4", MAY)
        yield stage


def test_a_recording_is_found_by_its_own_time_and_does_not_expire_by_it(stage):
    stage.journal.maintain()
    (alert,) = stage.get("alerts", since=MAY, until=MAY + 100)["alerts"]
    assert (alert["fired_utc"], alert["end_utc"]) == (MAY + 84, MAY + 85)
    assert stage.get("alerts", since=MAY + 100)["alerts"] == stage.get("episodes", since=MAY + 100)["episodes"] == []
    timeline = stage.get("timeline")
    assert MAY - 300 < timeline["since"] < MAY + 10 and timeline["width"] <= 10
    with stage.journal.amending() as database:
        database.execute("INSERT INTO reviews (seq, pinned) VALUES (?, 1)", (alert["seq"],))
        assert pins(database)[0].covers("cam", MAY + 83, MAY + 85)


def test_one_without_a_time_keeps_its_order_and_is_given_no_time_of_day(stage):
    store(stage, "tuesday/cam.mp4", None)
    covers = [each["cover"] for each in stage.get("episodes", since=time.time() - 600)["episodes"]]
    assert [(cover["start"], cover["undated"]) for cover in covers] == [(83, True), (10, True)]
    assert covers[0]["start_utc"] - covers[1]["start_utc"] == pytest.approx(73) and covers[0]["end_utc"] < time.time()
    rows = csv.DictReader(stage.web.get("/api/events.csv").text.splitlines())
    assert {(row["source"], row["start_utc"][:4]) for row in rows} == {
        ("monday/cam.mp4", "2019"),
        ("tuesday/cam.mp4", ""),
    }


def test_cards_name_the_file_and_the_year_or_the_position(stage, page):
    store(stage, "tuesday/cam.mp4", None)
    page.goto(stage.url)
    page.get_by_text("tuesday/cam.mp4 · at 1:23 · 2 s").wait_for()
    page.get_by_text("monday/cam.mp4 · 7 May 2019, 05:11:23 · 2 s").wait_for()
