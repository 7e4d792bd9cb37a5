"""`analyze FOLDER` as an analyst runs it."""

import csv
import json
import os
import signal
import subprocess
from contextlib import closing

import av
import psutil
import pytest

from sensor.config.service import JournalSettings
from sensor.storage.journal import Journal
from sensor.storage.media import MediaFolder
from tests.support.command import COMMAND, error_line, of_type, run_command
from tests.support.daemon import broken_promises
from tests.support.video import read_pictures, write_video

SETTINGS = """
timezone = "Europe/Berlin"
actions = ["talking in a car"]
rules.night = { kinds = ["person"], hours = "22:00-06:00" }
rules.day = { kinds = ["person"], hours = "06:00-22:00" }
"""
SOURCES = ["=cam.mp4", "monday/cam.mp4", "tuesday/cam.mp4"]


def dated_copy(video, path, moment):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(video)) as source, av.open(str(path), "w") as copy:
        copy.metadata["creation_time"] = moment
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux(video=0)):
            packet.stream = stream
            copy.mux(packet)


@pytest.fixture
def command(carphone, store, tmp_path):
    video, folder = write_video(tmp_path / "short.mp4", read_pictures(carphone)[:60]), tmp_path / "week"
    for source, moment in zip(SOURCES, ("1970-01-01", "2019-05-06T20:10Z", "2019-05-07T10:00Z"), strict=True):
        dated_copy(video, folder / source, moment.replace("Z", ":00Z"))
    (folder / "monday" / "broken.mp4").write_text("not a video")
    (tmp_path / "sensor.toml").write_text(SETTINGS)
    files = {"config": "sensor.toml", "csv": "proposals.csv", "actors-csv": "actors.csv", "alerts-csv": "alerts.csv"}
    files |= {"clips": "week/clips", "data-dir": "data"}
    return ["analyze", str(folder), "--json", *(f"--{name}={tmp_path / file}" for name, file in files.items())]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def stored(folder):
    with closing(Journal(folder, "", JournalSettings())) as journal:
        return journal.after(0, 1000).events


def interrupt(command, stop):
    """Once the first recording is done. Returns the exit status, the first event and stderr."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([*COMMAND, *command, "--jobs=1"], **pipes) as process:
        first = json.loads(process.stdout.readline())
        stop(process)
        errors = process.communicate(timeout=100)[1]  # it stays open while any worker lives
    return process.returncode, first, errors


def test_a_killed_run_goes_on_and_gives_everything_once(command, tmp_path):
    _, first, _ = interrupt(command, subprocess.Popen.kill)
    done = run_command(*command)
    assert done.returncode == 2 and "broken.mp4" in done.stderr and "were done before" in done.stderr, done.stderr
    events = list(map(json.loads, done.stdout.splitlines()))
    assert events[0] == first and broken_promises(events) == []
    assert [event["seq"] for event in events] == [event.seq for event in stored(tmp_path / "data")]

    proposals, actors, alerts = (table(tmp_path / f"{name}.csv") for name in ("proposals", "actors", "alerts"))
    assert [row["id"] for row in proposals] == [event["id"] for event in of_type(events, "labeled")]
    assert [(row["source"], row["start_local"], row["action"], row["kind"]) for row in proposals] == [
        ("'=cam.mp4", "", "talking in a car", "person"),
        ("monday/cam.mp4", "2019-05-06 22:10:00", "talking in a car", "person"),
        ("tuesday/cam.mp4", "2019-05-07 12:00:00", "talking in a car", "person"),
    ]
    assert {row["actor"] for row in actors} == {event["actor"] for event in of_type(events, "gone")}
    assert {(row["camera"], row["rule"]) for row in alerts} == {
        *(("cam", "night"), ("cam", "day"), ("monday-cam", "night"), ("tuesday-cam", "day"))
    }
    clips = {path.name for path in (tmp_path / "week" / "clips").iterdir()}
    assert clips == {row["clip"] for row in proposals + alerts} and len(clips) == len(proposals + alerts)
    media = MediaFolder(tmp_path / "data")
    assert all(media.snapshot(row["episode"], row["id"]).exists() and media.clips(row["episode"]) for row in proposals)

    (tmp_path / "week" / "monday" / "broken.mp4").unlink()
    again = run_command(*(word for word in command if not word.startswith("--clips")))
    assert (again.returncode, again.stdout) == (0, done.stdout) and "3 of 3 recordings were done" in again.stderr
    assert len(stored(tmp_path / "data")) == len(events) and not any((tmp_path / "data" / "unfinished").iterdir())


@pytest.mark.slow
def test_ctrl_c_is_quiet_and_a_crash_costs_one_recording(command, tmp_path):
    def crash_a_worker(process):
        (worker,) = psutil.Process(process.pid).children()
        worker.kill()

    (tmp_path / "week" / "monday" / "broken.mp4").unlink()
    status, _, errors = interrupt(command, crash_a_worker)
    assert status == 2 and "monday/cam.mp4 ended with status -9" in errors
    assert [row["camera"] for row in table(tmp_path / "proposals.csv")] == ["cam", "tuesday-cam"]
    status, _, errors = interrupt(command, lambda process: os.killpg(process.pid, signal.SIGINT))
    assert status == 1 and "the same command goes on" in errors and "Traceback" not in errors
    assert run_command(*command).returncode == 0
    assert [row["camera"] for row in table(tmp_path / "proposals.csv")] == ["cam", "monday-cam", "tuesday-cam"]
    assert (
        len({(event.source, event.type, event.at) for event in stored(tmp_path / "data") if event.type == "idle"}) == 3
    )


def test_a_table_overwrites_no_input(carphone, tmp_path):
    (phrases := tmp_path / "phrases.csv").write_text("waving\n")
    assert "is an input" in error_line("analyze", carphone, "--actions-file", phrases, "--csv", phrases)
    assert phrases.read_text() == "waving\n"
