"""Two minutes of real cameras with the default settings: the alarms that are due come, and no others."""

import json
import subprocess

import pytest

from tests.support.command import json_output
from tests.support.programs import program

pytestmark = pytest.mark.slow

# How many of each video's first seconds run. Cars, birds and crowds are easily taken for falls, lying and fights.
QUIET = {"highway": 30, "birds": 25, "mall": 18, "rain": 12, "night-fox": 14}
EVENTFUL = {"canteen-a": 8, "flat-b": 11, "walkway-09": 4}  # two falls, each with lying after it, and a cyclist


def test_the_falls_and_the_cyclist_are_caught_and_nothing_is_invented(data, store, tmp_path):
    source = data / "cameras"
    videos, cuts = json.loads((source / "truth.json").read_text())["database"], {}
    for name, seconds in (QUIET | EVENTFUL).items():
        file, cuts[name] = videos[name]["file"], videos[name] | {"duration": seconds}
        cut = ["-i", source / file, "-t", str(seconds), "-an", "-c", "copy", tmp_path / file]
        subprocess.run([program("ffmpeg"), "-v", "error", *cut], check=True)
    (tmp_path / "truth.json").write_text(json.dumps({"database": cuts}))
    (report,) = json_output("eval", tmp_path, "--actions-file", source / "actions.txt")
    assert report["missing"] == []
    assert report["alarms"]["false"] == report["alarms"]["misses"] == report["kinds"]["invented"] == []
    assert report["alarms"]["caught"] == 5
