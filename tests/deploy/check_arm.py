"""The built wheel on an emulated arm64, against this machine. It takes minutes, so only `make arm` runs it."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.support.bags import EPOCH, compressed, write_bag
from tests.support.command import json_output, of_type
from tests.support.models import own_models

FOLDER = Path(__file__).parents[2] / "build" / "arm"  # arm.sh fills it


def on_arm(*arguments, env=None):
    done = subprocess.run([FOLDER / "python", *arguments], capture_output=True, text=True, env=os.environ | (env or {}))
    assert done.returncode == 0, done.stderr
    print(done.stderr, end="")
    return done


def essence(event):
    names = {action["name"] for action in event.get("actions", [])}
    return [*(event.get(key) for key in ("type", "start", "end", "at", "kind", "action")), names]


def test_it_is_the_wheel_that_runs_and_on_arm():
    script = "import platform, sensor; print(platform.machine(), sensor.__path__[0])"
    assert on_arm("-c", script).stdout.split() == ["aarch64", str(FOLDER / "packages" / "sensor")]


def test_the_daemons_libraries_load_and_a_bag_is_read(tmp_path):
    message = "/image", EPOCH, compressed(np.zeros((48, 64, 3), np.uint8))
    bag = write_bag(tmp_path / "bag", [message], compression="storage")
    script = (
        "import pathlib, sys, sensor.daemon.service, sensor.embedded, sensor.web.server, sensor.capture.bag as bag\n"
        "print(*(each.frame.width for each in bag.Bag(pathlib.Path(sys.argv[1])).frames()))"
    )
    assert on_arm("-c", script, bag).stdout.split() == ["64"]


@pytest.mark.timeout(3600)
def test_a_fall_gives_the_events_that_it_gives_here(data, store, tmp_path):
    job = "analyze", data / "falls" / "fall-16.mp4", "--actions", "falling down, waving", "--device", "cpu", "--tracks"
    env = own_models(store, tmp_path / "models", "compiled")
    here = json_output(*job, env=env)  # first, so that the phrases need not be embedded under emulation
    done = on_arm("-m", "sensor", *job, "--json", env=env)
    there = list(map(json.loads, done.stdout.splitlines()))
    for name, events in (("x86", here), ("arm", there)):
        (FOLDER / f"{name}.json").write_text(json.dumps(events, indent=1))

    assert "runs on cpu (int8)" in done.stderr
    assert [event["action"] for event in of_type(there, "labeled")] == ["falling down"]
    assert list(map(essence, there)) == list(map(essence, here))
    for ours, theirs in zip(here, there, strict=True):
        assert (theirs.get("box") or []) == pytest.approx(ours.get("box") or [], abs=0.05)
        scores = [[action["score"] for action in event.get("actions", [])] for event in (ours, theirs)]
        assert scores[1] == pytest.approx(scores[0], abs=0.1)
