"""Follows the manual with a real fall in place of its cameras and files, and loopback in place of its hosts."""

import csv
import json
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, chdir

import pytest

from tests.support.bags import EPOCH, compressed, write_bag
from tests.support.command import json_output, run_command
from tests.support.daemon import Sensor
from tests.support.manual import CHECKOUT, PAGES, blocks, commands, section
from tests.support.ntfy import Ntfy
from tests.support.programs import free_port, program, wait_for
from tests.support.video import read_pictures, write_video

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("store")]

FALL = "falling down"
EVENTS = "tcp://127.0.0.1:5556"
# A command or a program with one of these is only parsed. All others are run.
NEEDS = {
    "discover": "a network to probe",
    "confirm --": "a running daemon, which tests/storage/test_other_settings.py gives it",
    "tcp://HOST": "another machine",
    "--from": "weights that the user supplies",
    "--backbone c3d": "those weights too",
    "yolox-nano": "its makers' file, which no test may ask for",
    "--paper": "the papers' data sets",
    "import rclpy": "ROS 2; `make ros2` runs it",
}


def can_run(code):
    return not any(sign in code for sign in NEEDS)


def everywhere(language):
    return [code for page in PAGES if page.stem != "benchmarks" for code in blocks(page.read_text(), language)]


def typed_in(text, name="action-sensor"):
    return commands("\n".join(blocks(text, "sh")), name)


@pytest.fixture(scope="module")
def fall(data):
    """Someone walks for 3 s, and falls."""
    return data / "falls" / "fall-01.mp4"


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("reader")), pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(CHECKOUT))
        yield folder


@pytest.mark.parametrize(("task", "words"), [("Someone is at the door", "porch"), ("A fall alarm", "falling|lying")])
def test_the_phone_is_told(task, words, fall, folder, tmp_path):
    recipe = section("tasks", task)
    (settings,), ((run, flag, file),) = blocks(recipe, "toml"), typed_in(recipe)
    with Ntfy() as phone:
        settings = re.sub(r'ntfys://[^"]*', phone.url, re.sub(r'rtsp://[^"]*', str(fall), settings))
        assert set(re.findall(r'\w+://[^"]*', settings)) == {phone.url}
        (folder / file).write_text(settings)
        with Sensor(tmp_path, flag, file) as sensor:
            assert (run, sensor.finish()) == ("run", 0)
        assert re.search(words, phone.expect()[0]) and phone.messages[0]["picture"]


def test_the_robot_hears_of_a_fall_and_so_does_every_other_subscriber(fall, tmp_path):
    recipe, push = section("tasks", "A robot"), f"127.0.0.1:{free_port()}"
    ((_, *arguments),), ((pusher, _),) = typed_in(recipe), typed_in(recipe, "python")
    with Sensor(tmp_path, *(word.replace("push://", f"push://{push}") for word in arguments)) as sensor:
        with ExitStack() as stack:
            heard = {code: tmp_path / f"{n}.out" for n, code in enumerate(everywhere("python")) if EVENTS in code}
            for code, path in heard.items():
                command = [sys.executable, "-u", "-c", code.replace(EVENTS, sensor.endpoint)]
                output = stack.enter_context(path.open("w"))
                stack.callback(stack.enter_context(subprocess.Popen(command, stdout=output)).kill)
            wait_for(lambda: sensor.health() and sensor.get("/readyz").is_success, 120, "the models")
            subprocess.run([sys.executable, CHECKOUT / pusher, fall, f"tcp://{push}"], check=True)
            wait_for(lambda: all(path.read_text() for path in heard.values()), 60, "a line from each subscriber")
        assert heard[blocks(recipe, "python")[0]].read_text().startswith("stop: [")


@pytest.fixture(scope="module")
def week(fall, folder):
    """What the recipe for a folder printed."""
    (folder / "week" / "monday").mkdir(parents=True)
    shutil.copy(fall, folder / "week" / "monday" / "cam.mp4")
    analyze, search, _ = typed_in(section("tasks", "A folder of recordings"))
    return json_output(*analyze), json_output(*search)


def test_a_folder_gives_a_table_clips_and_a_console(week, folder, tmp_path):
    with (folder / "found.csv").open(encoding="utf-8-sig") as table:
        assert ("monday/cam.mp4", FALL) in [(row["source"], row["action"]) for row in csv.DictReader(table)]
    assert list((folder / "clips").glob("*.mp4")) and week[1]

    *_, (_, flag, stored) = typed_in(section("tasks", "A folder of recordings"))
    assert flag == "--data-dir"
    shutil.copytree(stored, tmp_path / "data")
    with Sensor(tmp_path) as sensor:
        wait_for(lambda: sensor.health() and sensor.get("/readyz").is_success, 120, "the console")
        assert sensor.get("/api/episodes").json()["episodes"]
        for words in commands("\n".join(everywhere("sh")), "curl"):
            words = [word.replace("http://127.0.0.1:8556", sensor.http) for word in words]
            assert all(word.startswith(sensor.http) for word in words if "://" in word)
            subprocess.run([program("curl"), "-fsS", "--noproxy", "*", *words], check=True)
        assert "climbing a fence" in sensor.get("/api/phrases").text


@pytest.fixture(scope="module")
def files(week, fall, folder):
    """Each file that the reference pages name, as short as it can be."""
    pictures, files = read_pictures(fall)[-16:], folder / "reference"
    for name in ("clips", "week/monday", "week/tuesday"):
        (files / name).mkdir(parents=True)
    for name in ("yard", "clip", "clips/door-1", "week/monday/cam", "week/tuesday/cam"):
        write_video(files / f"{name}.mp4", pictures)
    frames = [(EPOCH + number / 30, picture) for number, picture in enumerate(pictures)]
    write_bag(files / "rosbag2_kitchen", [("/image", time, compressed(picture, time)) for time, picture in frames])
    truth = section("evaluation", "Ground truth")
    (table,), (database,) = blocks(truth, "csv"), blocks(truth, "json")
    texts = {
        "sensor.toml": blocks(section("rules", "Rules"), "toml")[0],
        "labels.csv": table.replace("1:23,1:31.5", "0:00,0:00.4"),
        "truth.json": database,
        "clips/truth.json": database,
        "clips/actions.txt": "carrying a box\nwaving",
        "events.jsonl": "\n".join(json.dumps(event | {"source": "door-1.mp4"}) for event in week[0]),
        "results.json": json.dumps({"results": {"door-1": [{"segment": [12, 19], "score": 0.9}]}}),
    }
    for name, text in texts.items():
        (files / name).write_text(text)
    return files


def test_the_reference_pages_commands_run(files, week, folder):
    """In the pages' order, since one may undo another. The recipes above run the daemon."""
    recipes = typed_in((CHECKOUT / "docs" / "tasks.md").read_text())
    named = next(event["id"] for event in week[0] if event["type"] == "labeled" and event["action"] == FALL)
    data_dir = shutil.copytree(folder / "week-data", files / "data")
    with chdir(files):
        for words in commands("\n".join(everywhere("sh"))):
            if words not in [*recipes, ["run"]] and can_run(" ".join(words)):
                assert words[0] != "run", "it needs a test of its own, which keeps it on loopback"
                words = [named[: len(word)] if word.startswith("5c1e") else word for word in words]
                result = run_command(*words, env={"ACTION_SENSOR_DATA_DIR": str(data_dir)})
                assert result.returncode == 0, f"{words}: {result.stderr}"


def test_the_programs_that_need_no_daemon_run():
    for code in filter(can_run, everywhere("python")):
        if EVENTS not in code:
            subprocess.run([sys.executable, "-c", code], check=True)
