"""Marks and examples, with the real models on real footage."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from sensor.naming.teaching.suggestions import record_of
from sensor.storage.marks import Mark
from tests.support.command import error_line, json_output, of_type, run_command
from tests.support.daemon import Sensor
from tests.support.programs import program

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.slow]

FALL, LYING, CYCLING = "falling down", "lying on the floor", "riding a bicycle"


def said(events, key="actions"):
    return {each["name"] for event in events for each in event.get(key, ())}


def test_a_wrong_mark_withholds_on_its_camera_alone_and_can_be_undone(data, tmp_path):
    def analyze(video, camera="room"):
        flags = "--camera", camera, "--actions", f"{FALL}, lying on the ground", "--data-dir", tmp_path
        return json_output("analyze", data / "falls" / f"{video}.mp4", *flags)

    def mark(*arguments):
        return json_output("mark", *arguments, "--data-dir", tmp_path)

    proposal = next(event for event in of_type(analyze("fall-04"), "labeled") if FALL in said([event]))
    assert "was not named 'flying'; choose among" in error_line(
        "mark", proposal["id"], "flying", "--wrong", "--data-dir", tmp_path
    )
    assert "no stored proposal" in error_line("mark", "0123456789abcdef", FALL, "--wrong", "--data-dir", tmp_path)
    (made,) = mark(proposal["id"][:8], "Falling Down", "--wrong")
    assert (made["id"], made["camera"], made["phrase"], made["right"]) == (proposal["id"], "room", FALL, False)
    for file in tmp_path.glob("journal*"):  # as if all events had expired
        file.unlink()

    again = analyze("fall-04")
    assert (said(again), said(again, "withheld")) == ({"lying on the ground"}, {FALL})
    assert all(said(of_type(again, kind), "withheld") for kind in ("changed", "gone", "labeled"))
    assert FALL in said(analyze("fall-04", camera="hall"))

    (actor,) = (event["actor"] for event in of_type(again, "gone") if "withheld" in event)
    mark(actor, FALL, "--right")
    assert FALL in said(analyze("fall-04"))
    mark(actor, "--undo")
    assert mark("--list") == [made]
    mark(proposal["id"], FALL, "--undo")
    assert (mark("--list"), said(analyze("fall-04"), "withheld")) == ([], set())


def alerted(events):
    return {(event["source"], event["action"]) for event in of_type(events, "alert")}


def test_a_drill_that_is_marked_wrong_silences_no_other_fall_and_a_twin_can_be_marked_right(data, tmp_path):
    drill, *others = sorted(data.glob("cameras/canteen-?.avi"))
    copy = tmp_path / "copy.mp4"
    subprocess.run([program("ffmpeg"), "-v", "error", "-i", drill, "-an", "-crf", "18", copy], check=True)
    (config := tmp_path / "sensor.toml").write_text(
        f'data_dir = "data"\nactions = ["{FALL}", "{LYING}"]\n'
        f'rules.fall.actions = ["{FALL}"]\nrules.lying.actions = ["{LYING}"]'
    )
    flags = "--config", config, "--data-dir", tmp_path / "data"
    before = json_output("analyze", drill, copy, others[0], "--camera", "canteen", *flags)
    alerts = {(event["source"], event["action"]): event["alert"] for event in of_type(before, "alert")}
    marked, twin = alerts[drill.name, FALL], alerts[copy.name, FALL]

    (preview,) = json_output("mark", marked, FALL, "--wrong", "--dry-run", *flags)
    assert ([each["alert"] for each in preview["alerts"]], preview["compared"]) == ([twin], 2)
    assert json_output("mark", "--list", *flags) == []
    heading, listed, stored = run_command("mark", marked, FALL, "--wrong", *flags).stdout.splitlines()
    assert heading.endswith("would have withheld: 1 of 2") and twin in listed and stored.endswith(f"wrong: {FALL}")
    json_output("mark", alerts[drill.name, LYING], LYING, "--wrong", *flags)

    after = json_output("analyze", drill, copy, *others, "--camera", "canteen", *flags)
    assert alerted(after) == {(each.name, phrase) for each in others for phrase in (FALL, LYING)}

    last_part = [event for event in of_type(after, "labeled") if event["source"] == copy.name][-1]
    json_output("mark", last_part["id"], FALL, "--right", *flags)
    stored_at = (tmp_path / "data" / "journal.sqlite3").stat().st_mtime_ns
    again = json_output("analyze", drill, "--camera", "canteen", "--config", config)  # it reads the settings' folder
    assert (alerted(again), said(again, "withheld")) == ({(drill.name, FALL)}, {LYING})
    assert (tmp_path / "data" / "journal.sqlite3").stat().st_mtime_ns == stored_at


def test_a_camera_at_another_address_inherits_no_marks(data, tmp_path):
    phrase = "a person"  # at this threshold any one picture shows it, however few a busy machine has time for
    video = data / "everyday" / "xrf-phone.mp4"
    old, new = (shutil.copy(video, tmp_path / name) for name in ("old.mp4", "new.mp4"))
    (config := tmp_path / "sensor.toml").write_text(
        f'actions = [{{name = "{phrase}", threshold = 0.05}}]\nrules.r.actions = ["{phrase}"]'
    )

    def watch(video):
        with Sensor(tmp_path, f"room={video}", "--config", config) as sensor:
            sensor.finish()
        return sensor.events

    (alert,) = of_type(watch(old), "alert")
    json_output("mark", alert["alert"], phrase, "--wrong", "--data-dir", tmp_path / "data")
    assert alerted(watch(new)) == {("new.mp4", phrase)}
    again = watch(old)
    assert (alerted(again), said(again, "withheld")) == (set(), {phrase})


def test_a_faint_false_alarm_does_not_hide_a_real_fall_in_the_same_room(data, tmp_path):
    fall, start = data / "cameras" / "flat-b.mp4", tmp_path / "before.mp4"
    subprocess.run([program("ffmpeg"), "-v", "error", "-i", fall, "-t", "6", "-an", start], check=True)
    (config := tmp_path / "sensor.toml").write_text(f'actions = ["{FALL} | 0"]')
    flags = "--camera", "flat", "--data-dir", tmp_path / "data"
    (gone,) = (e for e in of_type(json_output("analyze", start, "--config", config, *flags), "gone") if e["actions"])
    json_output("mark", gone["actor"], FALL, "--wrong", *flags[2:])
    assert said(json_output("analyze", fall, "--actions", FALL, *flags)) == {FALL}


def test_a_mark_on_a_standing_alert_applies_before_its_proposal_is_stored(data, tmp_path):
    video, hold = tmp_path / "lying.mp4", "tpad=stop_mode=clone:stop_duration=45"
    subprocess.run(
        [program("ffmpeg"), "-v", "error", "-i", data / "cameras" / "flat-b.mp4", "-vf", hold, video], check=True
    )
    (config := tmp_path / "sensor.toml").write_text(
        'actions = ["lying on the ground"]\nrules.r.actions = ["lying on the ground"]'
    )
    with Sensor(tmp_path, f"flat={video}", "--config", config) as sensor:
        alert = sensor.expect("alert")
        (made,) = json_output("mark", alert["alert"], alert["action"], "--wrong", "--data-dir", sensor.data_dir)
        changed = sensor.expect("changed", alert["seq"], actor=alert["actors"][0], actions=[])
        assert said([changed], "withheld") == {alert["action"]}
        (listed,) = sensor.get("/api/marks?camera=flat").json()["marks"]
        assert made.items() <= listed.items() and sensor.get(listed["picture"]).content.startswith(b"\xff\xd8")
        (record,) = sensor.get("/api/marks/records").json()["records"]
        assert (record["phrase"], record["right"], record["wrong"]) == (alert["action"], 0, 1)


@pytest.mark.parametrize("source", ["events", "files"])
def test_examples_teach_a_phrase_that_says_nothing(data, tmp_path, source):
    walkway, flags = data / "cameras", ("--camera", "walkway", "--data-dir", tmp_path / "data")
    meaning = CYCLING if source == "events" else "lying on the ground"
    if source == "events":
        events = json_output(
            "analyze", walkway / "walkway-09.mp4", walkway / "walkway-10.mp4", "--actions", CYCLING, *flags
        )
        examples = [f"event:{event['actor']}" for event in of_type(events, "gone") if event["actions"]]
        wanted, other = walkway / "walkway-05.mp4", walkway / "hall.mp4"
    else:
        shutil.copy(data / "cameras" / "canteen-b.avi", tmp_path / "whole.avi")
        for change, name in ((["-frames:v", "1"], "down.jpg"), ([], "down.mp4")):
            subprocess.run(
                [program("ffmpeg"), "-v", "error", "-ss", "9", "-i", "whole.avi", *change, name],
                cwd=tmp_path,
                check=True,
            )
        examples, wanted, other = ["down.jpg", "down.mp4"], walkway / "canteen-a.avi", walkway / "hall.mp4"
    (config := tmp_path / "sensor.toml").write_text(
        f'data_dir = "data"\nactions = ["{meaning}", "item 6", {{name = "item 7", examples = {examples}}}]'
    )
    events = json_output("analyze", wanted, "--config", config)  # the examples are in the settings' folder
    named = [said([event]) for event in of_type(events, "gone") if event["actions"]]
    assert named and all(phrases == {"item 7", meaning} for phrases in named)  # the same actors as by its real name
    if source == "events":
        with closing(sqlite3.connect(tmp_path / "data" / "journal.sqlite3")) as journal, journal:
            journal.execute("DELETE FROM embeddings")
    assert said(json_output("analyze", other, "--config", config, *flags)) == set()


@pytest.mark.parametrize(
    ("example", "cause"), [("absent.jpg", "is no file"), ("sensor.toml", "sensor.toml"), ("event:12", "the whole id")]
)
def test_a_bad_example_is_named(bikes, tmp_path, example, cause):
    (config := tmp_path / "sensor.toml").write_text(f'actions = [{{name = "x", examples = ["{example}"]}}]')
    assert cause in error_line("label", bikes, "--config", config)


@pytest.mark.parametrize(
    ("right", "wrong", "suggestion"),
    [
        ([0.8, 0.9], [0.35, 0.5], {"threshold": 0.52, "removes": 2, "loses": 0}),
        ([0.4, 0.9], [0.35, 0.5, 0.6], {"threshold": 0.37, "removes": 1, "loses": 0}),
        ([0.2, 0.25, 0.9], [], {"threshold": 0.18, "removes": 0, "loses": 0}),
        ([], [0.8, 0.9, 0.95], None),
        ([0.9], [0.4], None),
    ],
)
def test_the_suggested_threshold(right, wrong, suggestion):
    scored = [(True, score) for score in right] + [(False, score) for score in wrong]
    marks = [Mark("m", "i", "door", FALL, verdict, score, 0, [None], 0, None) for verdict, score in scored]
    assert record_of(marks, 0.3)["suggestion"] == suggestion
