"""Rules on real cameras through `analyze`, each beside a twin that must stay quiet."""

import subprocess

import numpy as np
import pytest

from tests.support.command import error_line, json_output, of_type
from tests.support.daemon import broken_promises
from tests.support.programs import program

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.slow]


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", *map(str, arguments)], check=True)


@pytest.fixture
def alerts(data, tmp_path):
    def run(video, rules, *flags):
        """By rule."""
        (config := tmp_path / "sensor.toml").write_text(rules)
        path = data / "cameras" / f"{video}.mp4" if isinstance(video, str) else video
        events = json_output("analyze", path, "--camera", "cam", "--config", config, *flags)
        assert broken_promises(events) == []
        by_rule = {}
        for alert in of_type(events, "alert"):
            by_rule.setdefault(alert["rule"], []).append(alert)
        return by_rule | {"tracks": tracks} if (tracks := of_type(events, "tracks")) else by_rule

    return run


def test_a_stay_of_30_seconds(alerts):
    rules = """timezone = "Asia/Tokyo"
        actions = []
        rules.stay = {kinds = ["person"], for_seconds = 30, hours = "22:00-06:00"}
        rules.longer = {kinds = ["person"], for_seconds = 55}
        rules.by-day = {kinds = ["person"], for_seconds = 30, hours = "06:00-22:00"}"""
    ((rule, (alert,)),) = alerts("office", rules, "--start", "2026-03-01T23:00").items()
    assert (rule, alert["text"]) == ("stay", "A person has been in view for 30 s")
    assert 18 < alert["start"] < 21 and 30 <= alert["at"] - alert["start"] < 31


NO_HELMET = """actions = ["walking"]
    rules.bare = {kinds = ["person"], not_actions = ["wearing a hard hat"]}
    rules.helmet = {actions = ["wearing a hard hat"]}"""


def test_a_bare_head_and_not_a_hard_hat(alerts, data):
    assert list(alerts(data / "field" / "hard-hat.mp4", NO_HELMET)) == ["helmet"]
    found = alerts("hall", NO_HELMET)
    assert list(found) == ["bare"] and found["bare"][0]["text"] == "A person is not wearing a hard hat"


def test_a_hard_hat_that_is_out_of_the_picture_is_not_missing(alerts, data, tmp_path):
    ffmpeg(
        "-i", data / "field" / "hard-hat.mp4", "-ss", 3, "-t", 4, "-vf", "crop=iw:ih*0.66:0:ih", tmp_path / "cut.mp4"
    )
    found = alerts(tmp_path / "cut.mp4", NO_HELMET + '\nrules.anyone.kinds = ["person"]')
    assert "anyone" in found and "bare" not in found


def test_a_red_jacket_and_not_the_black_coat_beside_it(alerts, data, tmp_path):
    ffmpeg("-i", data / "cameras" / "crossing.mp4", "-t", 12, "-qp", 0, tmp_path / "start.mp4")
    rules = """actions = ["walking"]
        rules.red.actions = ["a person in a red jacket"]
        rules.yellow.actions = ["a person in a yellow jacket"]"""
    ((rule, (alert,)),) = alerts(tmp_path / "start.mp4", rules).items()
    assert rule == "red" and alert["start"] < 7


def test_a_suitcase_is_left_only_when_its_owner_leaves(alerts):
    rules = """actions = []
        rules.left.unattended = true
        rules.for-long = {unattended = true, for_seconds = 20}"""
    found = alerts("platform", rules)
    assert list(found) == ["left"] and [52 < alert["at"] < 56 for alert in found["left"]] == [True]


def test_counts_and_a_line_agree_with_the_published_tracks(alerts, data):
    rules = """actions = []
        cameras.cam.lines = {middle = [[0.5, 1], [0.5, 0]], roof = [[0.6, 0.02], [0.9, 0.02]]}
        rules.left = {kinds = ["person"], crosses = "middle", direction = "left"}
        rules.right = {kinds = ["person"], crosses = "middle", direction = "right"}
        rules.roof = {kinds = ["person"], crosses = "roof"}
        rules.six = {kinds = ["person"], at_least = 6}
        rules.twelve = {kinds = ["person"], at_least = 12}"""
    found = alerts("crossing", rules, "--tracks")
    truth = np.loadtxt(data / "cameras" / "crossing.tracks.txt", delimiter=",")
    sides = [(truth[:, 2] + truth[:, 4] / 2 > 768 / 2)[truth[:, 1] == person] for person in set(truth[:, 1])]
    steps = np.concatenate([np.diff(side.astype(int)) for side in sides])
    crossings = len(found["left"]), len(found["right"])
    assert sum(crossings) == pytest.approx(np.count_nonzero(steps), rel=0.15)
    assert crossings[1] == pytest.approx((steps > 0).sum(), rel=0.15)
    true_counts = np.bincount(truth[:, 0].astype(int))[1:]
    counts = [sum(actor["kind"] == "person" for actor in step["actors"]) for step in found["tracks"]]
    assert np.mean(counts) == pytest.approx(true_counts.mean(), rel=0.15)
    assert found["six"][0]["at"] == pytest.approx(np.argmax(true_counts >= 6) / 7, abs=2)
    assert not found.keys() & {"roof", "twelve"}


@pytest.mark.parametrize(("video", "rule"), [("night-shop", "person"), ("night-fox", "animal")])
def test_a_person_at_night_and_not_an_animal(alerts, video, rule):
    assert list(alerts(video, 'rules.person.kinds = ["person"]\nrules.animal.kinds = ["animal"]')) == [rule]


@pytest.mark.parametrize("stays_down", [True, False])
def test_someone_falls_and_stays_down(alerts, data, tmp_path, stays_down):
    hold, get_up = "tpad=stop_mode=clone:stop_duration=16", "split[a][b];[b]reverse[r];[a][r]concat,"
    video, change = tmp_path / "fall.mp4", hold if stays_down else f"trim=end=5.5,{get_up}{hold}"
    fall = next((data / "cameras").glob("canteen-a.*"))
    ffmpeg("-i", fall, "-an", "-filter_complex", change, video)
    rules = """actions = ["walking"]
        rules.fall.actions = ["falling down"]
        rules.fall-and-stay = {actions = ["falling down"], for_seconds = 12}
        rules.lie = {actions = ["lying on the ground"], for_seconds = 12}"""
    found = {rule: len(each) for rule, each in alerts(video, rules).items()}
    assert found == ({"fall": 1, "fall-and-stay": 1, "lie": 1} if stays_down else {"fall": 1})


def test_people_who_lie_there_from_the_start_are_found_and_named(data, tmp_path):
    falls = "cameras/canteen-b.avi", "falls/fall-01.mp4", "falls/fall-07.mp4", "home/room4-fall-03.mp4"
    videos = [data / "field" / "already-lying.mp4", *(tmp_path / f"{index}.mp4" for index in range(len(falls)))]
    for fall, video in zip(falls, videos[1:], strict=True):
        held = "reverse,trim=end_frame=1,tpad=stop_mode=clone:stop_duration=7"
        ffmpeg("-sseof", -0.5, "-i", data / fall, "-an", "-vf", held, "-preset", "ultrafast", video)
    events = json_output("analyze", *videos, "--actions", "falling down, lying on the floor")
    done = [
        (gone["source"], gone["kind"], [each["name"] for each in gone["actions"]]) for gone in of_type(events, "gone")
    ]
    assert done == [(video.name, "person", ["lying on the floor"]) for video in videos]


def test_someone_who_lay_there_from_the_start_and_gets_up_leaves_nobody_lying(alerts, data, tmp_path):
    backwards = "fps=15,scale=640:-2,trim=start=1,reverse,tpad=start_mode=clone:start_duration=6"
    held = "tpad=stop_mode=clone:stop_duration=8"
    fall, video = data / "home" / "room2-fall-13.mp4", tmp_path / "getting-up.mp4"
    ffmpeg("-i", fall, "-an", "-vf", f"{backwards},{held}", "-preset", "ultrafast", video)
    rules = """actions = ["lying on the floor"]
        rules.lies.actions = ["lying on the floor"]
        rules.for-long = {actions = ["lying on the floor"], for_seconds = 15}"""
    assert {rule: len(each) for rule, each in alerts(video, rules).items()} == {"lies": 1}


def test_a_visitor_who_strides_out_leaves_no_shadow_to_fall(data, tmp_path):
    video, mirrored = data / "field" / "light-off-and-on.mp4", tmp_path / "mirrored.mp4"
    ffmpeg("-i", video, "-vf", "hflip", "-preset", "ultrafast", "-crf", 18, mirrored)
    events = json_output("analyze", video, mirrored, "--actions", "falling down, lying on the floor")
    assert [19 < gone["end"] < gone["at"] < 21.5 for gone in of_type(events, "gone")] == [True, True]
    assert [event for event in events if event.get("actions")] == []


def test_the_next_visitor_has_a_clock_of_their_own(alerts, data, tmp_path):
    """The first is last seen at 16 s, and the second opens the door at 25 s."""
    ffmpeg("-i", data / "cameras" / "flat.avi", "-t", 35, "-an", "-c", "copy", video := tmp_path / "flat.avi")
    first, *later = alerts(video, 'actions = []\nrules.stay = {kinds = ["person"], for_seconds = 5}')["stay"]
    assert first["start"] < 1 and later
    assert all(alert["start"] > 24 and alert["at"] - alert["start"] >= 5 for alert in later)


def test_an_unknown_name_is_refused_before_any_work(bikes, tmp_path):
    (config := tmp_path / "sensor.toml").write_text('rules.r.zones = ["porch"]')
    assert "rule r: there is no zone 'porch'" in error_line("analyze", bikes, "--config", config)
