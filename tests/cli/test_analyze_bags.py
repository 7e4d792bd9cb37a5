import json

import pytest

from tests.support.bags import EPOCH, image, text, write_bag
from tests.support.command import error_line, of_type, run_command
from tests.support.video import read_pictures, write_video

RULES = """
timezone = "UTC"
actions = ["talking in a car"]
rules.morning = { kinds = ["person"], hours = "07:00-09:00" }
rules.night = { kinds = ["person"], hours = "22:00-06:00" }
"""


def test_a_bag_gives_the_events_of_a_video_with_its_own_times(carphone, store, tmp_path):
    def essence(events):
        return [[each.get(key) for key in ("type", "start", "end", "at", "action", "box")] for each in events]

    def bag(name, storage, first_stamp, first_logged):
        rows = (("/image", first_logged + n / 30, image(each, first_stamp + n / 30)) for n, each in enumerate(pictures))
        return write_bag(tmp_path / name, rows, storage)

    pictures = read_pictures(carphone)[:60]
    video = write_video(tmp_path / "video.avi", pictures, codec="ffv1")
    pictures = read_pictures(video)
    (config := tmp_path / "sensor.toml").write_text(RULES)
    files = bag("real", "mcap", EPOCH, EPOCH + 0.2), bag("simulated", "sqlite3", 12, 12) / "simulated.db3", video
    done = run_command("analyze", *files, "--config", config, "--json")
    assert done.returncode == 0 and "simulated.db3 has no Unix times" in done.stderr, done.stderr
    events = list(map(json.loads, done.stdout.splitlines()))
    real, simulated, filmed = ([e for e in events if e["camera"] == name] for name in ("real", "simulated", "video"))

    assert essence(simulated) == essence(filmed) and of_type(filmed, "labeled")[0]["action"] == "talking in a car"
    assert essence(real) == essence(each for each in filmed if each.get("rule") != "night")
    assert [each["rule"] for each in of_type(real, "alert")] == ["morning"]
    assert not any("stamp" in each for each in filmed)
    for found, origin in ((real, EPOCH), (simulated, 12)):
        for each in found:
            assert each["stamp"] - origin == pytest.approx(each["frame"] / 30, abs=1e-4)
            assert each["start_stamp"] - origin == pytest.approx(each["start"], abs=0.04)
            assert each["start_utc"] == (pytest.approx(EPOCH + each["start"], abs=0.002) if found is real else None)


def test_what_cannot_be_read_gets_one_line(carphone, tmp_path):
    assert "has no images" in error_line("analyze", write_bag(tmp_path / "bag", [("/chatter", EPOCH, text("hi"))]))
    assert "--topic is for ROS 2 bags" in error_line("analyze", carphone, "--topic", "/image")
