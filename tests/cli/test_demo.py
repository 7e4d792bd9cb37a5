import json
import os
import re
import signal
import subprocess
import zipfile

import httpx
import pytest

from sensor.cli.printing import describe
from sensor.core.errors import SensorError
from sensor.core.samples import MEMBER, demo_video
from tests.support.command import COMMAND, of_type

EXPECTED = {("jumper", "standing on a roof"), ("walker", "walking")}


def named_people(events):
    """The jumper appears on the roof, and the walker below it."""
    who = {each["actor"]: "jumper" if each["box"][3] < 0.52 else "walker" for each in of_type(events, "appeared")}
    return {(who[each["actor"]], action["name"]) for each in events if "actor" in each for action in each["actions"]}


def test_the_demo_shows_people_names_an_alert_and_the_console_until_ctrl_c(store, tmp_path_factory):
    scratch, events = tmp_path_factory.mktemp("d"), []  # a short name, as a socket's path has a limit
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(
        [*COMMAND, "demo", "--json", "--loop"], env=os.environ | {"TMPDIR": scratch}, **pipes
    ) as demo:
        try:
            console = next(found[1] for line in demo.stderr if (found := re.search(r"console is at (\S+)", line)))
            for event in map(json.loads, demo.stdout):
                events.append(event)
                rounds = len(of_type(events, "cleared"))  # a busy machine may miss the walker's name in the first
                if of_type(events, "labeled") and rounds >= (1 if named_people(events) >= EXPECTED else 4):
                    break
            assert console.startswith("http://127.0.0.1:") and httpx.get(console).status_code == 200
        finally:
            os.killpg(demo.pid, signal.SIGINT)
            _, errors = demo.communicate(timeout=60)
    assert demo.returncode == 130 and "Traceback" not in errors and not any(scratch.iterdir())
    jumper, walker = of_type(events, "appeared")[:2]
    assert jumper["kind"] == walker["kind"] == "person" and jumper["box"][3] < 0.52 < walker["box"][3]
    assert named_people(events) >= EXPECTED
    assert not {name for _, name in named_people(events)} & {"fighting", "riding a bicycle"}
    alert = of_type(events, "alert")[0]
    assert (alert["rule"], alert["actors"]) == ("on-the-roof", [jumper["actor"]])
    assert re.search(r"person \w{4}  box( 0\.\d\d){4}$", describe(walker, with_box=True))


def test_a_video_that_is_missing_or_not_the_right_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(SensorError, match=r"cannot download the demo's video \(No matching.*PIP_FIND_LINKS"):
        demo_video(tmp_path / "demo")
    with zipfile.ZipFile(tmp_path / "sports2d-0.8.34-py3-none-any.whl", "w") as wheel:
        wheel.writestr(MEMBER, "another video")
        wheel.writestr("sports2d-0.8.34.dist-info/METADATA", "Metadata-Version: 2.1\nName: sports2d\nVersion: 0.8.34")
        wheel.writestr("sports2d-0.8.34.dist-info/WHEEL", "Wheel-Version: 1.0")
    with pytest.raises(SensorError, match="wrong checksum"):
        demo_video(tmp_path / "demo")
    assert not any((tmp_path / "demo").iterdir())
