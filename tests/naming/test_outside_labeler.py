"""A labeler from another package gives names and search, through the commands, with no change to this one."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.command import error_line, json_output, of_type
from tests.support.figures import scene_with
from tests.support.video import write_video

LEFT, RIGHT = "block goes leftwards", "block goes rightwards"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (info := tmp_path / "site" / "toy-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: toy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[action_sensor.labelers]\ntoy = toy_labeler:LABELER\n")
    shutil.copy(Path(__file__).with_name("toy_labeler.py"), info.parent)
    monkeypatch.setenv("PYTHONPATH", str(info.parent), prepend=os.pathsep)


def test_it_names_by_movement_and_its_records_can_be_searched(store, installed, tmp_path):
    for name, places in (("right", range(40, 520, 4)), ("left", range(520, 40, -4))):
        write_video(tmp_path / f"{name}.mp4", [scene_with()] * 45 + [scene_with((x, 100, 70, 150)) for x in places])
    videos, flags = (tmp_path / "left.mp4", tmp_path / "right.mp4"), ("--labeler", "toy", "--detector", "none")
    flags += "--actions", f"{LEFT}, {RIGHT}"
    events = json_output("analyze", *videos, *flags, "--data-dir", tmp_path / "data")
    for kind in ("changed", "labeled"):
        named = {(event["source"], each["name"]) for event in of_type(events, kind) for each in event["actions"]}
        assert named == {("left.mp4", LEFT), ("right.mp4", RIGHT)}
    assert [clip["action"] for clip in json_output("label", *videos, *flags)] == [LEFT, RIGHT]
    for source, query in (("left.mp4", "anything that slides leftwards"), ("right.mp4", RIGHT)):
        best = json_output("search", query, "--data-dir", tmp_path / "data")[0]
        assert best["source"] == source and best["match"] > 0.5


def test_an_unknown_labeler_is_refused_with_all_the_choices(installed, bikes):
    assert "siglip or objects2action or toy" in error_line("label", bikes, "--labeler", "tyo")
