import os
import pty
import signal
import subprocess
from contextlib import closing, suppress

import numpy as np
import pytest

from sensor.config.service import JournalSettings
from sensor.storage.journal import Journal
from tests.support.command import COMMAND, error_line, json_output, of_type, run_command
from tests.support.daemon import broken_promises
from tests.support.video import read_pictures, write_video

pytestmark = pytest.mark.usefixtures("store")


@pytest.mark.parametrize("choice", [[], ["--proposer", "paper"]], ids=["default", "paper"])
def test_cutting_a_file_short_changes_nothing_decided_before_the_cut(choice, street, tmp_path):
    pictures = read_pictures(street)
    files = [write_video(tmp_path / f"{count}.mp4", pictures[:count], crf="0") for count in (300, 240)]
    events = json_output("analyze", *files, *choice, "--actions", "riding a bicycle, swimming")
    fields = ("type", "start", "end", "at", "score", "action", "labels")
    whole, cut = (
        [[event.get(key) for key in fields] for event in events if event["source"] == file.name and event["at"] < 7.9]
        for file in files
    )
    assert whole == cut and any(event[0] == "labeled" for event in cut)
    assert broken_promises(events) == []


def test_bad_files_are_named_and_the_rest_is_analysed_and_stored(carphone, tmp_path):
    (empty := tmp_path / "empty.mp4").touch()
    result = run_command("analyze", empty, carphone, "--actions", "talking in a car", "--data-dir", tmp_path / "data")
    assert result.returncode == 2 and "empty.mp4" in result.stderr and "Traceback" not in result.stderr
    assert "talking in a car" in result.stdout
    with closing(Journal(tmp_path / "data", "", JournalSettings())) as journal:
        assert len(journal.after(0, 100).events) == len(result.stdout.splitlines())


def test_features_need_no_model_and_nothing_is_stored(tmp_path):
    rows = np.repeat(np.eye(3, 16), 24, axis=0) + np.random.default_rng(0).normal(0, 0.02, (72, 16))
    np.save(path := tmp_path / "rows.npy", rows)
    env = {"ACTION_SENSOR_MODELS_DIR": str(tmp_path / "models"), "ACTION_SENSOR_DATA_DIR": str(tmp_path / "data")}
    events = json_output("analyze", path, env=env)
    assert {6.4, 12.8, 19.2} <= {event["end"] for event in of_type(events, "closed")}
    assert broken_promises(events) == [] and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("rows", "cause"), [(np.ones(5), "shape"), (np.full((5, 2), np.nan), "NaN")])
def test_bad_features_are_named(rows, cause, tmp_path):
    np.save(path := tmp_path / "rows.npy", rows)
    assert cause in error_line("analyze", path)


def test_a_terminal_gets_a_progress_bar_and_ctrl_c_ends_the_open_proposal(bikes):
    terminal, theirs = pty.openpty()
    command, screen = [*COMMAND, "analyze", *[bikes] * 20], b""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        first = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        with suppress(OSError):
            while chunk := os.read(terminal, 4096):
                screen += chunk
        printed = first + process.stdout.read()
    os.close(terminal)
    assert b"%" in screen and b"stopped before the end" in screen and process.returncode == 1
    assert printed.count(b"started") == printed.count(b"labeled") + printed.count(b"cancelled") > 0


def test_a_quick_run_of_shots_from_a_moving_camera_is_cut_at_them(no_phrases, bikes, tmp_path):
    path = write_video(tmp_path / "twice.mp4", read_pictures(bikes) * 2, 25)
    cuts = [event["end"] for event in of_type(json_output("analyze", path), "closed")][:-1]
    assert cuts and all(min(abs(cut % 10 - shot) for shot in (0, 1.2, 3, 5.5, 7.5, 9.7)) < 0.4 for cut in cuts)


def test_an_address_leads_to_run_and_is_not_repeated():
    line = error_line("analyze", "rtsp://admin:hunter2@127.0.0.1/cam")
    assert "action-sensor run" in line and "hunter2" not in line
